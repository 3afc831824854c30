import { type Flag, describeFlag } from '../../protocol/questions.ts';
import type { Actor, Store } from '../../store/store-types.ts';

const STANDING = 'steering-flags';
const CLEARED = 'steering-cleared';
/** Beyond this many, new findings are still reported but not listed; the ones that stand keep the gate strict. */
const MAX_STANDING = 200;

/** A workspace's steering flags. They live in the store, so every process sees a raised or cleared one at once. */
export class Flags {
  readonly #store: Store;
  readonly #workspace: string;

  constructor(store: Store, workspace: string) {
    this.#store = store;
    this.#workspace = workspace;
  }

  standing(): Flag[] {
    return asFlags(this.#store.values.get(STANDING, this.#workspace));
  }

  /** Gives those of `found` that the user has not cleared before. */
  raise<Found extends Flag>(found: readonly Found[]): Found[] {
    const raised = found.filter(({ hash }) => !this.#store.values.get(CLEARED, this.#clearanceKey(hash)));
    if (raised.length === 0) return raised;
    this.#change((flags) => [...new Map([...flags, ...raised].map((flag) => [flag.hash, flag])).values()]);
    return raised;
  }

  /** Clears only the flags that the user was shown; one that was raised meanwhile still stands. */
  clear(shown: readonly Flag[], actor: Actor): void {
    if (shown.length === 0) return;
    const hashes = new Set(shown.map(({ hash }) => hash));
    const { values, timeline } = this.#store;
    this.#store.batch(() => {
      for (const hash of hashes) values.set(CLEARED, this.#clearanceKey(hash), true);
      this.#change((flags) => flags.filter(({ hash }) => !hashes.has(hash)));
      timeline.append(actor, { kind: 'note', text: `Cleared steering flags: ${shown.map(describeFlag).join('; ')}` });
    });
  }

  #change(edit: (flags: Flag[]) => Flag[]): void {
    this.#store.values.update(STANDING, this.#workspace, (current) =>
      edit(asFlags(current))
        .slice(0, MAX_STANDING)
        .map((flag) => ({ ...flag })),
    );
  }

  #clearanceKey(hash: string): string {
    return `${hash} ${this.#workspace}`;
  }
}

function asFlags(stored: unknown): Flag[] {
  return (stored ?? []) as Flag[];
}
