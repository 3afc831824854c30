import { isAtOrBelow, objectFolderOf, repositoryOf } from '../names.ts';
import { type Change, byPath, isSame } from '../states.ts';
import type { JournalRecord } from '../storage/journal.ts';
import { Arrivals } from './arrivals.ts';

/** All that one or more turns did to a path. */
export interface NetChange extends Change {
  /** The user may have made some of it. */
  readonly isUnsure: boolean;
  /** Somebody else changed the path between two of the changes, or during one. */
  readonly isInterleaved: boolean;
  /** The stretches of changes that nobody came between, oldest first. */
  readonly parts: readonly Change[];
  /** It is the turn's only because a command ran then. */
  readonly isByTime: boolean;
}

export interface RecordedChanges {
  readonly records: readonly JournalRecord[];
  /** For each path, how many of the records an undo has dealt with. */
  readonly undone?: ReadonlyMap<string, number>;
}

/** Takes turns oldest first. */
export function netChanges(turns: readonly RecordedChanges[]): NetChange[] {
  const net = new Map<string, NetChange>();
  const arrivals = new Arrivals();
  for (const { records, undone } of turns) {
    records.forEach((record, position) => {
      if (record.type === 'begin') arrivals.beginTurn(record.time);
      if (record.type !== 'changes' || record.by === 'user') return;
      const open = record.changes.filter(({ path }) => position >= (undone?.get(path) ?? 0));
      arrivals.see(record.changes, open);
      for (const change of open.filter(({ before, after }) => !isSame(before, after))) {
        net.set(change.path, follow(net.get(change.path), change, record.by === 'unsure', record.isByTime === true));
      }
    });
  }
  const changed = arrivals.uncover([...net.values()].filter(({ before, after }) => !isSame(before, after)));
  const newRepositories = changed
    .filter(({ path, before }) => before.kind === 'absent' && repositoryOf(path) === path)
    .map(({ path }) => path);
  // New objects stay in a repository that stays: they harm nothing, and a later commit may rely on them.
  const isSpared = ({ path, before }: Change): boolean =>
    before.kind === 'absent' &&
    objectFolderOf(path) !== undefined &&
    !newRepositories.some((repository) => isAtOrBelow(repository, path));
  return changed.filter((change) => !isSpared(change)).sort(byPath);
}

function follow(earlier: NetChange | undefined, change: Change, isUnsure: boolean, isByTime: boolean): NetChange {
  if (!earlier || (isSame(earlier.before, earlier.after) && !earlier.isInterleaved)) {
    return { ...change, isUnsure, isByTime, isInterleaved: change.isShared === true, parts: [change] };
  }
  // Overlapping calls may each have seen the same change.
  if (isSame(earlier.after, change.after)) return { ...earlier, isUnsure: earlier.isUnsure && isUnsure };
  const last = earlier.parts.at(-1);
  const goesOn = last && !change.isShared && isSame(earlier.after, change.before);
  return {
    ...earlier,
    after: change.after,
    isByTime: earlier.isByTime || isByTime,
    parts: goesOn ? earlier.parts.with(-1, { ...last, after: change.after }) : [...earlier.parts, change],
    isUnsure: earlier.isUnsure || isUnsure,
    isInterleaved: earlier.isInterleaved || !goesOn,
  };
}

export function isCovered({ before, after }: Change): boolean {
  return before.kind !== 'uncovered' && after.kind !== 'uncovered';
}

/** False for a change to dependencies or caches alone, which nobody means by "the last turn that changed files". */
export function isWorthUndoing({ before, after }: Change): boolean {
  const state = before.kind === 'absent' ? after : before;
  return state.kind !== 'uncovered' || !['rebuildable', 'special', 'private'].includes(state.reason);
}
