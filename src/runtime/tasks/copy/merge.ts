// Carries one side's changes over to the other: the task's to the user's folder, or the user's into the copy.
import { retryWhileLocked } from '../../../base/atomic-file.ts';
import { mergeLines } from '../../../base/merge.ts';
import { ancestorsOf, join, toSystem } from '../../../undo/names.ts';
import { MAX_COMPARED_BYTES, Side, keepTime } from './side.ts';
import { type Change, type State, isSame } from '../../../undo/states.ts';
import { Base } from './base.ts';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';

/** One path of the receiving side, with what it is to become. */
export interface Step extends Change {
  readonly isMerged?: boolean;
  readonly content?: () => Buffer;
}

export interface MergePlan {
  readonly steps: Step[];
  /** Each as it would be if the giving side won. */
  readonly conflicts: Step[];
}

export function planMerge(changes: readonly Change[], from: Side, into: Side, base: Base): MergePlan {
  const plan: MergePlan = { steps: [], conflicts: [] };
  const all = changes.map((change) => ({ change, now: into.look(change.path) }));
  base.prefetch(all.flatMap(({ change, now }) => (isSame(change.before, now) ? [] : change.before)));
  const after = new Map(changes.map((change) => [change.path, change.after.kind]));
  const isBlocked = ({ path, after: state }: Change, now: State): boolean =>
    state.kind !== 'absent' &&
    (ancestorsOf(path).some((folder) => !after.has(folder) && !['folder', 'absent'].includes(into.look(folder).kind)) ||
      (now.kind === 'folder' && holdsMore(into, path, after)));

  for (const { change, now } of all) {
    const { path } = change;
    if (isSame(now, change.after)) continue;
    const step: Step = { path, before: now, after: change.after, content: () => from.read(path) };
    if (isBlocked(change, now)) plan.conflicts.push(step);
    else if (isSame(now, change.before)) plan.steps.push(step);
    else {
      const merged = mergedStep(change, from, into, base);
      if (merged) plan.steps.push(merged);
      else plan.conflicts.push(step);
    }
  }
  return plan;
}

function holdsMore(side: Side, folder: string, changed: ReadonlyMap<string, unknown>): boolean {
  return side
    .list(folder)
    .map((name) => join(folder, name))
    .some((path) => !changed.has(path) || (side.look(path).kind === 'folder' && holdsMore(side, path, changed)));
}

/** With `labels`, lines that both changed are marked, the receiving side's first. */
export function mergedStep(
  { path, before, after }: Change,
  from: Side,
  into: Side,
  base: Base,
  labels?: readonly [string, string],
): Step | undefined {
  const now = into.look(path);
  if (now.kind !== 'file' || after.kind !== 'file' || Math.max(now.size, after.size) > MAX_COMPARED_BYTES) {
    return undefined;
  }
  const old = before.kind === 'file' ? before : undefined;
  if (!old && !labels) return undefined;
  const mode = after.mode === old?.mode ? now.mode : after.mode;
  let content: Buffer | undefined;
  if (after.hash === old?.hash || after.hash === now.hash) content = into.read(path);
  else if (now.hash === old?.hash) content = from.read(path);
  else {
    const common = old ? base.read(old) : Buffer.alloc(0);
    content = common && mergeLines(common, into.read(path), from.read(path), labels);
  }
  const result = content;
  return result && { path, before: now, after: into.fileState(result, mode), isMerged: true, content: () => result };
}

/** Each file is replaced whole or not at all. `dress` has the last word on its content. */
export function applySteps(
  { disk }: Side,
  steps: readonly Step[],
  dress: (path: string, content: Buffer) => Buffer = (_, content) => content,
): void {
  for (const { path, before, after } of steps.toReversed()) {
    if (before.kind === 'absent' || before.kind === after.kind) continue;
    disk.inParent(path, (location) => {
      if (before.kind !== 'folder') fs.unlinkSync(location);
      // What the other side never had stays, with its folder.
      else if (fs.readdirSync(location).length === 0) fs.rmdirSync(location);
    });
  }
  for (const { path, after, content } of steps) {
    if (after.kind === 'absent') continue;
    for (const folder of [...ancestorsOf(path), ...(after.kind === 'folder' ? [path] : [])]) {
      if (!disk.stat(folder)) disk.inParent(folder, (location) => fs.mkdirSync(location));
    }
    if (after.kind === 'folder') continue;
    disk.inParent(path, (location, sibling) => {
      const draft = sibling(`.paddock-${randomBytes(6).toString('hex')}`);
      try {
        if (after.kind === 'link') fs.symlinkSync(toSystem(after.target), draft);
        if (after.kind === 'file' && content) {
          fs.writeFileSync(draft, dress(path, content()), { flag: 'wx', mode: 0o600, flush: true });
          fs.chmodSync(draft, after.mode);
          keepTime(draft, after);
        }
        retryWhileLocked(() => fs.renameSync(draft, location));
      } finally {
        fs.rmSync(draft, { force: true });
      }
    });
  }
}
