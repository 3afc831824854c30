// Changes as people read them.
import { REBUILDABLE } from '../history-types.ts';
import type { FileChange } from '../../protocol/events.ts';
import type { UncoveredPath } from '../checkpoint-types.ts';
import { parentOf, repositoryOf, toText } from '../names.ts';
import { type Change, type State, type UncoveredReason, isIrreplaceable } from '../states.ts';
import { isCovered } from './net-changes.ts';

const NAMED_AT_MOST = 8;

const REASONS: Record<UncoveredReason, string> = {
  rebuildable: REBUILDABLE,
  too_large: 'too large',
  too_many: 'too many files',
  special: 'not a regular file',
  unreadable: 'unreadable',
  private: "Paddock's own",
  moved_in: 'moved here from a place that is not covered',
  remnant: 'may be all that is left of something that was not covered',
};

/** A repository's insides count as one change, and a folder counts only where nothing in it does. */
export function describeChanges(changes: readonly Change[]): FileChange[] {
  const covered = changes.filter(isCovered);
  const parents = new Set(covered.map(({ path }) => parentOf(path)));
  const described = new Map<string, FileChange>();
  for (const change of covered) {
    const repository = repositoryOf(change.path);
    const path = repository ?? change.path;
    const kind = path === change.path ? kindOf(change) : 'changed';
    if (described.has(path) || (!repository && parents.has(path) && kind !== 'changed')) continue;
    described.set(path, { path: toText(path), kind });
  }
  return [...described.values()];
}

export function kindOf({ before, after }: Change): FileChange['kind'] {
  if (before.kind === 'absent') return 'added';
  return after.kind === 'absent' ? 'deleted' : 'changed';
}

export function describePaths(paths: readonly string[]): string[] {
  return [...new Set(paths.map((path) => toText(repositoryOf(path) ?? path)))];
}

export function describeUncovered(
  entries: readonly { readonly path: string; readonly state: State }[],
): UncoveredPath[] {
  return entries.flatMap(({ path, state }) =>
    state.kind === 'uncovered' ? [{ path: toText(path), reason: REASONS[state.reason] }] : [],
  );
}

/** For a notice: what would be missed if it were lost. Empty if nothing would be. */
export function listUncovered(entries: readonly { readonly path: string; readonly state: State }[]): string {
  const named = describeUncovered(entries.filter(({ state }) => isIrreplaceable(state)));
  const list = named.slice(0, NAMED_AT_MOST).map(({ path, reason }) => `${path} (${reason})`);
  return [...list, ...(named.length > list.length ? [`and ${named.length - list.length} more`] : [])].join(', ');
}
