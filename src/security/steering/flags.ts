import { type Actor, type Flag, describeFlag } from '../../protocol/questions.ts';
import type { Store } from '../../store/store-types.ts';

const STANDING = 'steering-flags';
const CLEARED = 'steering-cleared';
/** Beyond this many, new findings are still reported but not listed; the ones that stand keep the gate strict. */
const MAX_STANDING = 200;

/** A project's steering flags. They live in the store, so every process sees a raised or cleared one at once. */
export class Flags {
  readonly #store: Store;
  readonly #project: string;
  /** The checkout keeps a copy, since a command can part it from its project with `git init`. */
  readonly #places: readonly string[];

  constructor(store: Store, project: string, checkout = project) {
    this.#store = store;
    this.#project = project;
    this.#places = [...new Set([project, checkout])];
  }

  standing(): Flag[] {
    const stored = this.#places.flatMap((place) => asFlags(this.#store.values.get(STANDING, place)));
    return distinct(stored).filter((flag) => !this.#isCleared(flag));
  }

  /** Gives those of `found` that the user has not cleared before. */
  raise<Found extends Flag>(found: readonly Found[]): Found[] {
    const raised = found.filter((flag) => !this.#isCleared(flag));
    if (raised.length > 0) this.#change((flags) => distinct([...flags, ...raised]));
    return raised;
  }

  /** Clears only the flags that the user was shown; one that was raised meanwhile still stands. */
  clear(shown: readonly Flag[], actor: Actor): void {
    if (shown.length === 0) return;
    const { values, timeline } = this.#store;
    this.#store.batch(() => {
      for (const { hash } of shown) values.set(CLEARED, `${hash} ${this.#project}`, true);
      this.#change((flags) => flags);
      timeline.append(actor, { kind: 'note', text: `Cleared steering flags: ${shown.map(describeFlag).join('; ')}` });
    });
  }

  #change(edit: (flags: Flag[]) => Flag[]): void {
    for (const place of this.#places) {
      this.#store.values.update(STANDING, place, (current) =>
        edit(asFlags(current).filter((flag) => !this.#isCleared(flag)))
          .slice(0, MAX_STANDING)
          .map((flag) => ({ ...flag })),
      );
    }
  }

  #isCleared({ hash }: Flag): boolean {
    return this.#places.some((place) => this.#store.values.get(CLEARED, `${hash} ${place}`));
  }
}

function distinct(flags: readonly Flag[]): Flag[] {
  return [...new Map(flags.map((flag) => [flag.hash, flag])).values()];
}

function asFlags(stored: unknown): Flag[] {
  return (stored ?? []) as Flag[];
}
