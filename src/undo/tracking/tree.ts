import { baseOf, join, parentOf } from '../names.ts';
import { ABSENT, type Change, type State, type UncoveredState, byPath, isSame } from '../states.ts';
import { NO_STAMP } from './capture.ts';

export interface Entry {
  readonly stamp: number;
  readonly state: State;
}

/** One folder's entries. The states stay encoded until something in the folder changes, which saves time and memory. */
export interface Listing {
  readonly stamp: number;
  /** Joined with `/`. */
  readonly names: string;
  readonly stamps: Float64Array;
  readonly hasUncovered: boolean;
  /** A JSON array. */
  readonly states: () => Buffer;
  /** The same as a baseline holds it, once there is one. */
  sealed?: Buffer;
}

export function namesOf(listing: Listing | undefined): string[] {
  return listing?.names ? listing.names.split('/') : [];
}

export function entriesOf(listing: Listing | undefined): Map<string, Entry> {
  if (!listing) return new Map();
  const states = JSON.parse(listing.states().toString()) as State[];
  const entryAt = (at: number): Entry => ({ stamp: listing.stamps[at] ?? NO_STAMP, state: states[at] ?? ABSENT });
  return new Map(namesOf(listing).map((name, at) => [name, entryAt(at)]));
}

export function listingOf(stamp: number, entries: ReadonlyMap<string, Entry>): Listing {
  const present = [...entries].filter(([, { state }]) => state.kind !== 'absent');
  const states = Buffer.from(JSON.stringify(present.map(([, entry]) => entry.state)));
  return {
    stamp,
    names: present.map(([name]) => name).join('/'),
    stamps: new Float64Array(present.map(([, entry]) => entry.stamp)),
    hasUncovered: present.some(([, { state }]) => state.kind === 'uncovered'),
    states: () => states,
  };
}

/** The workspace as it was last seen: a listing for each covered folder. */
export class Tree {
  readonly listings = new Map<string, Listing>();

  get size(): number {
    let count = 0;
    for (const listing of this.listings.values()) count += listing.stamps.length;
    return count;
  }

  /** Forgets what a folder held, and adds it to `changes` as deleted. */
  dropBelow(folder: string, changes: Change[]): void {
    for (const [name, { state }] of entriesOf(this.listings.get(folder))) {
      const path = join(folder, name);
      changes.push({ path, before: state, after: ABSENT });
      if (state.kind === 'folder') this.dropBelow(path, changes);
    }
    this.listings.delete(folder);
  }

  /** Takes in states that were seen elsewhere, and gives those that are news. */
  absorb(states: Iterable<readonly [string, State]>): Change[] {
    const byFolder = new Map<string, Map<string, State>>();
    for (const [path, state] of states) {
      const inFolder = byFolder.get(parentOf(path)) ?? new Map<string, State>();
      byFolder.set(parentOf(path), inFolder.set(baseOf(path), state));
    }
    const changes: Change[] = [];
    for (const folder of [...byFolder.keys()].sort()) this.#absorbIn(folder, byFolder.get(folder) ?? [], changes);
    return changes;
  }

  uncovered(): { readonly path: string; readonly state: UncoveredState }[] {
    return [...this.listings]
      .filter(([, listing]) => listing.hasUncovered)
      .flatMap(([folder, listing]) =>
        [...entriesOf(listing)].flatMap(([name, { state }]) =>
          state.kind === 'uncovered' ? [{ path: join(folder, name), state }] : [],
        ),
      )
      .sort(byPath);
  }

  #absorbIn(folder: string, states: Iterable<readonly [string, State]>, changes: Change[]): void {
    if (!this.listings.has(folder)) return;
    const entries = entriesOf(this.listings.get(folder));
    const count = changes.length;
    for (const [name, after] of states) {
      const path = join(folder, name);
      const before = entries.get(name)?.state ?? ABSENT;
      if (isSame(before, after) || (before.kind === 'uncovered' && after.kind === 'folder')) continue;
      changes.push({ path, before, after });
      entries.set(name, { stamp: NO_STAMP, state: after });
      if (after.kind !== 'folder') this.dropBelow(path, changes);
      else if (before.kind !== 'folder') this.listings.set(path, listingOf(NO_STAMP, new Map()));
    }
    if (changes.length > count) this.listings.set(folder, listingOf(NO_STAMP, entries));
  }
}
