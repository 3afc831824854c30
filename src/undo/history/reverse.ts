// Undo and redo: choose what to reverse, plan it, write down what will be replaced, and only then restore.
import { damaged } from '../storage/archive.ts';
import { isDiskFull } from '../disk.ts';
import { describeGit } from './describe-git.ts';
import fs from 'node:fs';
import path from 'node:path';
import { PaddockError, messageOf } from '../../base/errors.ts';
import type { TurnIdentity } from '../../security/gate/checkpointer.ts';
import { type Announce, NOTHING, type RedoOptions, type RestoreReport, type UndoOptions } from '../history-types.ts';
import { isAtOrBelow, namesInside, repositoryOf, toText } from '../names.ts';
import { type Change, isSame } from '../states.ts';
import type { CheckpointStore } from '../storage/checkpoint-store.ts';
import { type Undo, markUndo, readUndos, undoFile, writeUndo } from '../storage/undos.ts';
import { describeChanges, describePaths, describeUncovered } from './describe.ts';
import { type NetChange, isCovered, netChanges } from './net-changes.ts';
import { Plan, type PlanOptions, type Wish } from './plan.ts';
import { checkSteps, restore, sweepTemporary } from './restore.ts';
import { type Turn, gapsOf, hasMoreToUndo, lastTurn, readTurn, turnsSince } from './turns.ts';

export function undo(store: CheckpointStore, options: UndoOptions, announce?: Announce): RestoreReport {
  const { force = false, dryRun = false, files } = options;
  const undos = readUndos(store);
  const last = undos.at(-1);
  if (last && !last.isFinished && last.turns.length > 0) return finishUndo(store, last, options, announce);
  const turns = chooseTurns(store, undos, options);
  const all = netChanges(turns);
  const chosen = files ? limitTo(store, all, files) : all;
  const gaps = files ? [] : [...new Set(turns.flatMap(gapsOf))];
  if (chosen.length === 0 && gaps.length === 0) return NOTHING;
  const isTaken = (change: NetChange): boolean => force || !change.isUnsure || !isCovered(change);
  const taken = chosen.filter(isTaken);
  const removedFolders = new Map(
    all.filter(({ before }) => before.kind === 'folder').map((one) => [one.path, one.before]),
  );
  const plan = makePlan(
    store,
    taken.map((change) => ({ ...reversed(change), parts: change.parts.map(reversed).reverse() })),
    { stores: !dryRun, lenient: false, removedFolders },
  );
  const identities = turns
    .filter((turn) => netChanges([turn]).length > 0 || hasMoreToUndo(turn))
    .map(({ identity }) => identity);
  const uncertain = describePaths(chosen.filter(({ isUnsure }) => isUnsure).map((change) => change.path));
  const isGitByTime = taken.some(
    (change) => change.isByTime && repositoryOf(change.path) && /\/(refs\/|HEAD$)/.test(change.path),
  );
  const report = { ...reportOf(store, plan, identities, options), uncertain, gaps, isGitByTime };
  if (report.outcome !== 'done' || dryRun) return report;
  checkSteps(store, plan.steps);
  announce?.(report);
  const paths = taken.map((change) => change.path);
  const left = chosen.filter((change) => !isTaken(change));
  const parts = turns.map((turn) => ({
    name: turn.name,
    records: turn.records.length,
    paths: turns.length === 1 ? paths : pathsOf(turn, files && paths, left),
    isWhole: !files,
  }));
  applyUndo(
    store,
    { name: store.nextName('undos'), isFinished: false, turns: parts, changes: plan.steps, isForced: force },
    plan,
  );
  return report;
}

export function redo(store: CheckpointStore, options: RedoOptions, announce?: Announce): RestoreReport {
  const { dryRun = false, force = false } = options;
  const last = readUndos(store).at(-1);
  if (!last) return NOTHING;
  if (last.turns.length === 0) throw damaged('what the last undo replaced');
  const plan = replan(
    store,
    last,
    last.changes.map(reversed).map((wish) => ({ ...wish, parts: last.isFinished ? [wish] : undefined })),
    dryRun,
  );
  // No record of a redo is kept, so what it overrides stays in the workspace.
  if (force) plan.setConflictsAside('.before-redo');
  // Once this redo is done, nothing else holds that content.
  for (const blocked of plan.uncovered.keys()) plan.conflicts.add(blocked);
  const report = reportOf(store, plan, identitiesOf(store, last), {
    ...options,
    force: force && plan.uncovered.size === 0,
  });
  if (report.outcome !== 'done' || dryRun) return report;
  checkSteps(store, plan.steps);
  announce?.(report);
  const unfinished = markUndo(store, last, false);
  carryOut(store, unfinished, plan);
  fs.rmSync(undoFile(store, unfinished));
  return report;
}

/** Goes on with an undo that was killed, or takes back a redo that was. */
function finishUndo(store: CheckpointStore, killed: Undo, options: UndoOptions, announce?: Announce): RestoreReport {
  const { dryRun = false } = options;
  const plan = replan(store, killed, killed.changes, dryRun);
  const report = reportOf(store, plan, identitiesOf(store, killed), options);
  if (report.outcome !== 'done' || dryRun) return report;
  checkSteps(store, plan.steps);
  announce?.(report);
  const changes = new Map(killed.changes.map((change) => [change.path, change]));
  for (const step of plan.steps) {
    if (plan.conflicts.has(step.path) || !changes.has(step.path)) changes.set(step.path, step);
  }
  applyUndo(store, { ...killed, changes: [...changes.values()] }, plan);
  return report;
}

function chooseTurns(
  store: CheckpointStore,
  undos: readonly Undo[],
  { turn, rewind, force = false }: UndoOptions,
): Turn[] {
  if (turn !== undefined) return turnsSince(store, undos, turn).slice(0, rewind ? undefined : 1);
  const last = lastTurn(store, undos, force);
  return last ? [last] : [];
}

function limitTo({ scope }: CheckpointStore, changes: readonly NetChange[], files: readonly string[]): NetChange[] {
  const absolutes = files.map((file) => path.resolve(scope.workspace, file));
  // Compared as text, which is how a name that is not UTF-8 was shown.
  const names = namesInside(scope.workspace, absolutes).map(toText);
  return changes.filter((change) => names.some((name) => isAtOrBelow(name, toText(change.path))));
}

/** In a rewind, a change that a later turn reversed is dealt with too. */
function pathsOf(turn: Turn, only: readonly string[] | undefined, left: readonly Change[]): string[] {
  const wanted = only && new Set(only);
  const excluded = new Set(left.map((change) => change.path));
  const own = netChanges([turn]).map((change) => change.path);
  return own.filter((name) => !excluded.has(name) && (wanted?.has(name) ?? true));
}

function reversed<T extends Change>(change: T): T {
  return { ...change, before: change.after, after: change.before };
}

function makePlan(store: CheckpointStore, wishes: readonly Wish[], options: PlanOptions): Plan {
  try {
    const plan = new Plan(store, wishes, options);
    if (options.stores) store.blobs.flush();
    return plan;
  } finally {
    store.blobs.discard();
  }
}

function replan(store: CheckpointStore, earlier: Undo, wishes: readonly Wish[], dryRun: boolean): Plan {
  if (!earlier.isFinished && !dryRun) sweepTemporary(store, earlier.name, earlier.changes);
  return makePlan(store, wishes, { stores: !dryRun, lenient: true });
}

function applyUndo(store: CheckpointStore, unfinished: Undo, plan: Plan): void {
  writeUndo(store, unfinished);
  carryOut(store, unfinished, plan);
  markUndo(store, unfinished, true);
}

function carryOut(store: CheckpointStore, { name }: Undo, plan: Plan): void {
  try {
    restore(store, name, plan);
  } catch (error) {
    throw new PaddockError(
      'restore_failed',
      `only some files were restored: ${isDiskFull(error) ? `the disk that holds ${store.scope.workspace} is full` : messageOf(error)}`,
      {
        hint: 'mend the cause; then `paddock undo` goes on to before the turn, and `paddock redo` to after it',
        cause: error,
      },
    );
  }
}

function identitiesOf(store: CheckpointStore, { turns }: Undo): TurnIdentity[] {
  return turns.flatMap(({ name }) => readTurn(store, name, [])?.identity ?? []);
}

function reportOf(
  store: CheckpointStore,
  plan: Plan,
  oldestFirst: readonly TurnIdentity[],
  options: RedoOptions,
): RestoreReport {
  const present = plan.steps.map(({ path, before }) => [
    path,
    before.kind === 'file' ? (before.staged ?? before.hash) : before.kind,
  ]);
  const digest = store.sealer.fingerprint(JSON.stringify([oldestFirst.map(({ turn }) => turn), present])).slice(0, 32);
  const outcome = plan.conflicts.size > 0 && !options.force ? 'conflict' : 'done';
  return {
    ...NOTHING,
    outcome: (options.plan ?? digest) === digest ? outcome : 'changed',
    plan: digest,
    git: describeGit(store, plan.steps),
    merged: describePaths(plan.merged),
    turns: oldestFirst.toReversed(),
    changes: describeChanges(plan.steps.filter(({ before, after }) => !isSame(before, after))),
    conflicts: describePaths([...plan.conflicts].sort()),
    uncovered: describeUncovered([...plan.uncovered].map(([name, state]) => ({ path: name, state }))),
  };
}
