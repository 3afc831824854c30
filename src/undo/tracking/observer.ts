import type fs from 'node:fs';
import { isOutOfReach } from '../disk.ts';
import { join, parentOf } from '../names.ts';
import { ABSENT, type State } from '../states.ts';
import type { CheckpointStore } from '../storage/checkpoint-store.ts';
import { NO_STAMP, capture, isRebuildable, uncovered } from './capture.ts';

/** Looks at named paths alone, once each, wherever in the workspace they are. */
export class Observer {
  readonly states = new Map<string, State>();
  readonly #store: CheckpointStore;
  readonly #stores: boolean;
  readonly #previous: ReadonlyMap<string, State>;

  readonly #versions = new Map<string, string>();

  constructor(store: CheckpointStore, stores: boolean, previous: ReadonlyMap<string, State> = new Map()) {
    this.#store = store;
    this.#stores = stores;
    this.#previous = previous;
  }

  /** What lies behind a link or a file is absent. */
  look(path: string): State {
    const known = this.states.get(path);
    if (known) return known;
    const parent = parentOf(path);
    const above = parent ? this.look(parent) : undefined;
    if (above?.kind === 'uncovered' && above.isFolder) return above;
    const state = above && above.kind !== 'folder' ? ABSENT : this.#stateOf(path);
    this.states.set(path, state);
    return state;
  }

  /** Whether this is the file that `look` saw, unwritten since. */
  isStill(path: string, stats: fs.Stats): boolean {
    return this.#versions.get(path) === versionOf(stats);
  }

  /** The path and all below it. */
  lookDeep(path: string): string[] {
    if (this.look(path).kind !== 'folder') return [path];
    const { disk, limits } = this.#store;
    const isCrowded = this.states.size > limits.entries;
    const stats = (isCrowded || isRebuildable(this.#store, path)) && disk.stat(path);
    if (!stats) return [path, ...disk.list(path).flatMap((name) => this.lookDeep(join(path, name)))];
    this.states.set(path, uncovered(isCrowded ? 'too_many' : 'rebuildable', stats));
    return [path];
  }

  #stateOf(path: string): State {
    try {
      const stats = this.#store.disk.stat(path);
      return stats ? this.#capture(path, stats) : ABSENT;
    } catch (error) {
      if (!isOutOfReach(error)) throw error;
      return { kind: 'uncovered', reason: 'unreadable', isFolder: false, identity: '', stamp: NO_STAMP };
    }
  }

  #capture(path: string, stats: fs.Stats): State {
    this.#versions.set(path, versionOf(stats));
    if (this.#store.privateNames.has(path)) return uncovered('private', stats);

    return capture(this.#store, path, stats, this.#previous.get(path) ?? ABSENT, this.#stores);
  }
}

// Without the change time, which moves when another name of the same file is removed.
function versionOf({ ino, size, mtimeMs }: fs.Stats): string {
  return `${ino} ${size} ${mtimeMs}`;
}

/** Stores the present state of these paths, of their ancestors and of all below them. */
export function observe(
  store: CheckpointStore,
  paths: Iterable<string>,
  previous?: ReadonlyMap<string, State>,
): Map<string, State> {
  const observer = new Observer(store, true, previous);
  try {
    for (const path of paths) observer.lookDeep(path);
    store.blobs.commit();
    return observer.states;
  } finally {
    store.blobs.discard();
  }
}
