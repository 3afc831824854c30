/** Which entry on the disk a state was read from. It stays the same when the entry is moved, or written in place. */
export interface Origin {
  readonly inode?: number;
  /** When the entry was made. Left out if that is unknown, or if the file has another name as well. */
  readonly born?: number;
}

export interface FileState extends Origin {
  readonly kind: 'file';
  readonly mode: number;
  readonly size: number;
  readonly hash: string;
  /** Where the content is stored. Absent in a preview. */
  readonly blob?: string;
  /** For a git index: a digest of what is staged, which `git status` leaves alone when it rewrites the file. */
  readonly staged?: string;
}

export type UncoveredReason =
  | 'rebuildable'
  | 'too_large'
  | 'too_many'
  | 'special'
  | 'unreadable'
  | 'private'
  | 'moved_in'
  | 'remnant';

/** Something that exists, and of which no copy is kept. */
export interface UncoveredState {
  readonly kind: 'uncovered';
  readonly reason: UncoveredReason;
  readonly isFolder: boolean;
  /** Stays the same when it is moved. */
  readonly identity: string;
  readonly stamp: number;
}

export type State =
  | FileState
  | ({ readonly kind: 'link'; readonly target: string } & Origin)
  | ({ readonly kind: 'folder'; readonly mode: number } & Origin)
  | UncoveredState
  | { readonly kind: 'absent' };

export const ABSENT: State = { kind: 'absent' };

export interface Change {
  readonly path: string;
  readonly before: State;
  readonly after: State;
  /** Somebody else changed the path as well, between the two states. */
  readonly isShared?: boolean;
}

export function isSame(one: State, other: State): boolean {
  switch (one.kind) {
    case 'file':
      return (
        other.kind === 'file' && one.mode === other.mode && (one.staged ?? one.hash) === (other.staged ?? other.hash)
      );
    case 'link':
      return other.kind === 'link' && one.target === other.target;
    case 'folder':
      return other.kind === 'folder' && one.mode === other.mode;
    case 'uncovered':
      return other.kind === 'uncovered' && one.stamp === other.stamp;
    case 'absent':
      return other.kind === 'absent';
  }
}

export function isIrreplaceable(state: State): boolean {
  return state.kind === 'uncovered' && ['too_large', 'too_many', 'unreadable'].includes(state.reason);
}

export function originIn(state: State): Origin {
  return state.kind === 'absent' || state.kind === 'uncovered' ? {} : state;
}

/** Also when an entry gave way to its like: it may have been moved, and must be known at its new place. */
export function isWorthRecording(before: State, after: State): boolean {
  return !isSame(before, after) || originIn(before).inode !== originIn(after).inode;
}

export function changesBetween(before: ReadonlyMap<string, State>, after: ReadonlyMap<string, State>): Change[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .map((path) => ({ path, before: before.get(path) ?? ABSENT, after: after.get(path) ?? ABSENT }))
    .filter((change) => isWorthRecording(change.before, change.after));
}

/** Parents come before what they hold. */
export function byPath(one: { readonly path: string }, other: { readonly path: string }): number {
  return one.path < other.path ? -1 : Number(one.path > other.path);
}
