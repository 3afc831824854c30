// Takes a task's work over into the user's folder, or the user's newer work into the task.
import { LIMITS } from '../../undo/limits.ts';
import { otherWork } from './copy/other-work.ts';
import { repositoryAt } from '../../security/protection/git-layout.ts';
import { readRefs } from '../../security/protection/plain-git.ts';
import { protectionOf } from '../../security/sandbox/confine.ts';
import { makeBranch } from './copy/branch.ts';
import { isWithin } from '../../base/paths.ts';
import { isSecretFile } from '../../security/secrets/secret-files.ts';
import { installCommands } from './copy/dependencies.ts';
import { holdsAny } from './copy/secrets.ts';
import { describeChanges } from '../../undo/history/describe.ts';
import { changesOn, fingerprintOf, trackedIn } from './copy/changes.ts';
import { ancestorsOf, namesInside, toText } from '../../undo/names.ts';
import type { Store } from '../../store/store-types.ts';
import { type Step, applySteps, mergedStep, planMerge } from './copy/merge.ts';
import { PaddockError } from '../../base/errors.ts';
import { NO_CHECKPOINTS, openCheckpoints } from '../../undo/index.ts';
import { Copy } from './copy/index.ts';
import type { Acceptance } from '../../protocol/tasks.ts';
import { ABSENT, type Change, byPath, isSame } from '../../undo/states.ts';
import { randomUUID } from 'node:crypto';

const LABELS = ['task', "the user's newer work"] as const;
const SET_ASIDE = '.task-version';
const UNRESOLVED = 'its conflict was never resolved';

export interface AcceptOptions {
  /** Make this branch, and leave the files alone. */
  readonly branch?: string;
  readonly allowProtected?: boolean;
  readonly dryRun?: boolean;
  /** The `plan` of the preview that the user confirmed. */
  readonly plan?: string;
}

export async function acceptCopy(
  copy: Copy,
  store: Store,
  options: AcceptOptions,
  onNotice: (message: string) => void,
): Promise<Acceptance> {
  const {
    task,
    settings: { scope, environment, undo },
  } = copy;
  if (options.branch !== undefined) return acceptAsBranch(copy, options.branch, options);
  const { report, steps } = planAcceptance(copy, options);
  if (report.outcome !== 'accepted' || options.dryRun || steps.length === 0) return report;

  const paths = steps.map(({ path }) => toText(copy.users.disk.absolute(path)));
  const workspace = paths.every((path) => isWithin(task.workspace, path)) ? task.workspace : task.root;
  const checkpoints = undo
    ? openCheckpoints({ scope: { ...scope, workspace }, environment, sealer: store.sealer })
    : NO_CHECKPOINTS;
  const recorder = checkpoints.beginTurn(
    { chat: task.chat, turn: randomUUID(), label: `Task ${task.id}: ${task.title}` },
    onNotice,
  );
  const withoutCheckpoint = (reason: string): Promise<void> =>
    Promise.reject(
      new PaddockError('no_checkpoint', `accepting could not be undone: ${reason}`, {
        hint: 'use --branch, or --no-undo',
      }),
    );
  try {
    // A name that is no UTF-8 cannot be given as text.
    return await recorder.around(
      paths.some((path) => path.includes('\ufffd')) ? 'anything' : paths,
      async (): Promise<Acceptance> => {
        // The checkpoint took a moment, in which the user may have saved.
        if (steps.some(({ path, before }) => !isSame(before, copy.users.look(path)))) {
          return { ...report, outcome: 'changed' };
        }
        applySteps(copy.users, steps, (path, content) => copy.secrets.reveal(path, content));
        return { ...report, undoIn: undo ? workspace : undefined };
      },
      { withoutCheckpoint },
    );
  } finally {
    await recorder.finish();
    await checkpoints.close();
  }
}

function planAcceptance(copy: Copy, options: AcceptOptions): { report: Acceptance; steps: Step[] } {
  const { task, base, users, settings } = copy;
  const plan = planMerge(copy.changes, copy.own, users, base);
  const problems = [
    ...plan.conflicts.map(({ path, before }) => ({
      path,
      reason: before.kind === 'absent' ? 'you have moved or deleted it' : 'you have changed it too',
    })),
    ...plan.steps.flatMap((step) => faultsOf(step, copy).map((reason) => ({ path: step.path, reason }))),
  ];
  // A build's output on both sides is no reason to refuse the work.
  const skipped = new Set(problems.map(({ path }) => path).filter((path) => copy.isDerived(path)));
  const conflicts = problems
    .filter(({ path }) => !skipped.has(path))
    .map(({ path, reason }) => ({ path: toText(path), reason }));
  const steps = plan.steps.filter(({ path }) => ![path, ...ancestorsOf(path)].some((each) => skipped.has(each)));
  const protection = protectionOf({ ...settings.scope, workspace: task.root });
  const protectedPaths = steps
    .filter(({ before, after }) => [before, after].some(({ kind }) => kind === 'file' || kind === 'link'))
    .filter(({ path }) =>
      [
        protection.isProtected(toText(users.disk.absolute(path))),
        protection.isIgnored(toText(users.disk.absolute(path)), false),
      ].includes(true),
    )
    .map(({ path }) => toText(path));
  const changes = describeChanges(steps);
  const report = {
    plan: fingerprintOf([copy.fingerprint, steps, conflicts]),
    changes,
    merged: steps.filter(({ isMerged }) => isMerged).map(({ path }) => toText(path)),
    conflicts,
    protectedPaths,
    left: [...[...skipped].map(toText), ...otherWork(copy)],
    installs: installCommands(
      task.root,
      changes.filter(({ kind }) => kind !== 'deleted').map(({ path }) => path),
      task.changedDependencies ?? [],
    ),
  };
  return { steps, report: { outcome: outcomeOf(report, options), ...report } };
}

function outcomeOf(
  report: Omit<Acceptance, 'outcome'>,
  { plan, allowProtected }: AcceptOptions,
): Acceptance['outcome'] {
  if (plan !== undefined && plan !== report.plan) return 'changed';
  if (report.conflicts.length > 0) return 'conflict';
  return report.protectedPaths.length > 0 && !allowProtected ? 'protected' : 'accepted';
}

function faultsOf({ path, before, after, content }: Step, { secrets, base, settings }: Copy): string[] {
  if (settings.undo && before.kind === 'file' && before.size > LIMITS.fileBytes) {
    return ['your file is too large for undo to bring back; --no-undo replaces it for good'];
  }
  if (after.kind !== 'file' || !content) return [];
  const bytes = secrets.reveal(path, content());
  if (holdsAny(bytes, [...base.manifest.standIns, ...secrets.standIns])) {
    return ['it holds a stand-in for one of your secrets'];
  }
  return isUnresolved(path, bytes) ? [UNRESOLVED] : [];
}

function isUnresolved(path: string, content: Buffer): boolean {
  return content.includes(`\n>>>>>>> ${LABELS[1]}\n`) || path.endsWith(SET_ASIDE);
}

function acceptAsBranch(copy: Copy, name: string, options: AcceptOptions): Acceptance {
  const { task, places, base, settings } = copy;
  const files = copy.changes.filter(({ before, after }) =>
    [before, after].some(({ kind }) => kind === 'file' || kind === 'link'),
  );
  const isInNested = (path: string): boolean =>
    ancestorsOf(path).some((folder) => copy.own.disk.stat(`${folder}/.git`));
  const isLeft = ({ path }: Change): boolean =>
    copy.isDerived(path) || copy.secrets.has(path) || (isSecretFile(path) && copy.isIgnored(path)) || isInNested(path);
  const taken = files.filter((change) => !isLeft(change));
  const plan = fingerprintOf([
    copy.fingerprint,
    readRefs(
      repositoryAt(places.root) ?? { worktree: '', gitFolder: places.root, common: places.root },
      settings.scope,
    ).get('HEAD'),
  ]);
  const left = [...files.filter(isLeft).map(({ path }) => toText(path)), ...otherWork(copy)];
  const report = {
    plan,
    changes: describeChanges(taken),
    merged: [],
    conflicts: taken
      .filter(({ path, after }) => after.kind === 'file' && isUnresolved(path, copy.own.read(path)))
      .map(({ path }) => ({ path: toText(path), reason: UNRESOLVED })),
    protectedPaths: [],
    left,
    installs: [],
    branch: name,
  };
  const outcome = outcomeOf(report, options);
  const standIns = [...base.manifest.standIns, ...copy.secrets.standIns];
  if (outcome === 'accepted') {
    makeBranch({
      name,
      settings,
      task,
      places,
      standIns,
      paths: taken.map(({ path }) => path),
      updatedTo: base.manifest.updatedTo,
      dryRun: options.dryRun,
    });
  }
  return { outcome, ...report };
}

/** Makes the user's folder, as it is now, the task's base. Gives what the model must be told, if anything came. */
export function updateCopy(copy: Copy): string | undefined {
  const { own, users, base, task } = copy;
  const news = changesOn(users, base, {
    isOwn: trackedIn(task.root, copy.settings.scope),
    hidden: new Set(namesInside(task.root, copy.secrets.hidden)),
  });
  if (news.length === 0) return undefined;
  const { steps, conflicts } = planMerge(news, users, own, base);
  const [marked, replaced]: [string[], string[]] = [[], []];
  for (const conflict of conflicts) {
    const { path, before } = conflict;
    const change = news.find((each) => each.path === path);
    const merged = change && mergedStep(change, users, own, base, LABELS);
    const isBlocked =
      before.kind === 'folder' || ancestorsOf(path).some((folder) => ['file', 'link'].includes(own.look(folder).kind));
    if (isBlocked) {
      throw new PaddockError('conflict', `${toText(path)} is a folder on one side and a file on the other`, {
        hint: `have it renamed with \`paddock task reply ${task.id}\``,
      });
    }
    steps.push(merged ?? conflict);
    if (copy.isDerived(path)) continue;
    (merged ? marked : replaced).push(toText(path));
    if (merged || before.kind === 'absent') continue;
    const kept = before.kind === 'file' ? own.read(path) : undefined;
    steps.push({ path: path + SET_ASIDE, before: ABSENT, after: before, content: kept && (() => kept) });
  }
  // First, so that no stand-in is ever in the copy without being known.
  base.manifest.standIns = [...new Set([...base.manifest.standIns, ...copy.secrets.standIns])];
  base.save();
  applySteps(own, steps.sort(byPath));
  for (const { path, after } of news) {
    if (after.kind === 'absent') base.manifest.entries.delete(path);
    else base.manifest.entries.set(path, { state: after });
  }
  base.keep(
    users,
    news.map(({ path }) => path),
    (path) => !copy.isDerived(path),
  );
  const repository = repositoryAt(task.root);
  base.manifest.updatedTo = repository && readRefs(repository, copy.settings.scope).get('HEAD');
  base.save();
  return [
    "The user's newer work has been merged into your files.",
    marked.length > 0 &&
      `You both changed the same lines of ${JSON.stringify(marked)}. Resolve the conflict markers there, keeping what both meant.`,
    replaced.length > 0 &&
      `${JSON.stringify(replaced)} could not be merged, and are now as the user has them. Any version of yours is in NAME${SET_ASIDE}: carry over what is needed, and delete that.`,
    'Check that your work still holds.',
  ]
    .filter(Boolean)
    .join(' ');
}
