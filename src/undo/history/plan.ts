// Decides what a restore may do, by comparing what it expects with what is there.
import { mergeInto } from './merging.ts';
import { isOutOfReach } from '../disk.ts';
import { ancestorsOf, join, parentOf, repositoryOf } from '../names.ts';
import { ABSENT, type Change, type State, byPath, isSame } from '../states.ts';
import type { CheckpointStore } from '../storage/checkpoint-store.ts';
import { Observer } from '../tracking/observer.ts';

const NEW_FOLDER: State = { kind: 'folder', mode: 0o755 };

/** `before` is what should be there now, and `after` what is wanted. */
export interface Wish extends Change {
  readonly isInterleaved?: boolean;
  /** The same wish in steps, which may be merged with what somebody else has done. */
  readonly parts?: readonly Change[];
}

export interface PlanOptions {
  /** Whether what would be replaced is stored. */
  readonly stores: boolean;
  /** Whether a path with nothing to lose is never a conflict, as after a restore that was killed. */
  readonly lenient: boolean;
  /** Folders that may be made again without a conflict, because the same turn removed them. */
  readonly removedFolders?: ReadonlyMap<string, State>;
}

/** The steps are those of a forced restore. With no conflicts, there is no other. */
export class Plan {
  readonly conflicts = new Set<string>();
  readonly uncovered = new Map<string, State>();
  /** Files in which somebody else's changes stay. */
  readonly merged: string[] = [];
  readonly observer: Observer;
  readonly #store: CheckpointStore;
  readonly #options: PlanOptions;
  readonly #wanted = new Map<string, State>();

  constructor(store: CheckpointStore, wishes: readonly Wish[], options: PlanOptions) {
    this.#store = store;
    this.#options = options;
    this.observer = new Observer(store, options.stores, new Map(wishes.map(({ path, before }) => [path, before])));
    for (const wish of wishes.toSorted(byPath)) this.#consider(wish);
    for (const path of [...this.#wanted.keys()].sort().reverse()) this.#checkEmptied(path);
    for (const path of Array.from(this.#wanted.keys())) this.#includeClosedParent(path);
  }

  /** Keeps each file that is in conflict under a new name beside it, and gives those names. */
  setConflictsAside(suffix: string): string[] {
    return [...this.conflicts].flatMap((path) => {
      const now = this.observer.look(path);
      const inside = now.kind === 'folder' && !isFolder(this.#wanted.get(path)) ? this.observer.lookDeep(path) : [path];
      if (now.kind === 'absent' || (now.kind === 'folder' && inside.length === 1)) return [];
      let aside = path + suffix;
      while (this.observer.look(aside).kind !== 'absent') aside += '~';
      for (const inner of inside) this.#wanted.set(aside + inner.slice(path.length), this.observer.look(inner));
      return [aside];
    });
  }

  /** Parents first. */
  get steps(): Change[] {
    return [...this.#wanted].map(([path, after]) => ({ path, before: this.observer.look(path), after })).sort(byPath);
  }

  #consider(wish: Wish): void {
    const { path, before, after } = wish;
    const now = this.observer.look(path);
    if (isSame(now, after)) return;
    // Once something that is not covered has been moved away, what it displaced can come back.
    const expected = before.kind === 'uncovered' && now.kind === 'absent' ? now : before;
    const blocker = [after, expected, now].find(({ kind }) => kind === 'uncovered');
    if (blocker) return void this.uncovered.set(path, blocker);
    if (after.kind !== 'absent' && !this.#provideParents(path)) return;
    const hasNothingToLose = now.kind === 'absent' || (now.kind === 'folder' && [before, after].some(isFolder));
    const isExpected = isSame(now, expected) || (this.#options.lenient && hasNothingToLose);
    const isDisputed = !isExpected || wish.isInterleaved;
    const merged =
      isDisputed && wish.parts ? mergeInto(this.#store, path, now, wish.parts, this.#options.stores) : undefined;
    if (merged) this.merged.push(path);
    else if (isDisputed) this.conflicts.add(path);
    this.#wanted.set(path, merged ?? after);
  }

  /** A link or a file where a folder is needed is replaced, never followed. */
  #provideParents(path: string): boolean {
    for (const folder of ancestorsOf(path)) {
      const state = this.#wanted.get(folder) ?? this.observer.look(folder);
      if (state.kind === 'folder') continue;
      const blocker = this.#blockerAt(folder);
      if (blocker) {
        this.uncovered.set(path, blocker);
        return false;
      }
      const removed = this.#options.removedFolders?.get(folder);
      if (state.kind !== 'absent' || !(removed || this.#options.lenient)) this.conflicts.add(folder);
      this.#wanted.set(folder, removed ?? NEW_FOLDER);
    }
    return true;
  }

  /** A folder that holds somebody else's files stays, unless it is in the way or is a repository that they went on with. */
  #checkEmptied(folder: string): void {
    const wanted = this.#wanted.get(folder);
    if (!isFolder(this.observer.look(folder)) || isFolder(wanted)) return;
    const strangers = this.#entriesOf(folder)?.filter((path) => this.#wanted.get(path)?.kind !== 'absent');
    if (strangers?.length === 0) return;
    const mustGo = wanted?.kind !== 'absent' || repositoryOf(folder) === folder;
    if (!mustGo || !strangers) return void this.#wanted.delete(folder);
    this.conflicts.add(folder);
    const inside = strangers.flatMap((path) => this.observer.lookDeep(path));
    const blocker = inside.map((path) => this.#blockerAt(path)).find(Boolean);
    if (blocker) {
      this.uncovered.set(folder, blocker);
      this.#wanted.delete(folder);
    } else for (const path of inside) this.#wanted.set(path, ABSENT);
  }

  /** What is there now, if it may not be deleted. */
  #blockerAt(path: string): State | undefined {
    const now = this.observer.look(path);
    if (now.kind === 'uncovered') return now;
    return now.kind === 'absent' ? undefined : this.uncovered.get(path);
  }

  #entriesOf(folder: string): string[] | undefined {
    try {
      return this.#store.disk.list(folder).map((name) => join(folder, name));
    } catch (error) {
      if (isOutOfReach(error)) return undefined;
      throw error;
    }
  }

  /** A read-only folder is opened for a moment. As a step, it gets its mode back even after a kill. */
  #includeClosedParent(path: string): void {
    const parent = parentOf(path);
    const state = parent ? this.observer.look(parent) : ABSENT;
    if (isClosed(state) && !this.#wanted.has(parent)) this.#wanted.set(parent, state);
  }
}

function isFolder(state: State | undefined): boolean {
  return state?.kind === 'folder';
}

export function isClosed(state: State): boolean {
  return state.kind === 'folder' && (state.mode & 0o700) !== 0o700;
}
