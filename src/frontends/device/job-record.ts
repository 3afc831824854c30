import { DAY, HOUR } from '../../relay/limits.ts';
import type { Store } from '../../store/store-types.ts';

const SPACE = 'relay-jobs';
export const REMEMBERED_MS = DAY;

/** The jobs that this machine has started. It is what makes a job run at most once, whoever retries. */
export class JobRecord {
  readonly #store: Store;
  #prunedAt = -Infinity;

  constructor(store: Store) {
    this.#store = store;
  }

  /** False if the job was started before. The gate waits for the disk before a call changes anything. */
  begin(grant: string, id: string): boolean {
    const { values } = this.#store;
    const key = `${grant} ${id}`;
    return this.#store.batch(() => {
      if (values.get(SPACE, key) !== undefined) return false;
      values.set(SPACE, key, Date.now());
      return true;
    });
  }

  prune(): void {
    const { values } = this.#store;
    const now = Date.now();
    if (now - this.#prunedAt < HOUR) return;
    this.#prunedAt = now;
    const old = values.list(SPACE).filter(({ value }) => now - Number(value) > REMEMBERED_MS);
    this.#store.batch(() => {
      for (const { key } of old) values.delete(SPACE, key);
    });
  }
}
