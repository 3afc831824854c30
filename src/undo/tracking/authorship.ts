// Whose a change is that no recorder saw, judged by its change time.
import { isOutOfReach } from '../disk.ts';
import { ancestorsOf } from '../names.ts';
import type { Change } from '../states.ts';
import type { CheckpointStore } from '../storage/checkpoint-store.ts';
import { type Author, type JournalRecord, openCalls, recordsOf } from '../storage/journal.ts';
import { isAlive } from '../storage/presence.ts';

/** How long after Paddock's last sign of life a change may still be its command's. */
const DYING_MS = 10_000;

/** Whether a background process of this turn runs still. */
export function isOutlived(records: readonly JournalRecord[]): boolean {
  const [begin] = recordsOf(records, 'begin');
  return begin !== undefined && recordsOf(records, 'background').at(-1)?.running === true && isAlive(begin.owner);
}

export class Authorship {
  /** Whether a command started, and its end was never recorded. */
  readonly commandRan: boolean;
  readonly #store: CheckpointStore;
  readonly #lastAlive: number;
  readonly #watched: readonly (readonly [number, number])[];
  readonly #wasCutShort: boolean;
  readonly #backgroundUntil: number;

  constructor(store: CheckpointStore, records: readonly JournalRecord[], lastAlive: number) {
    const background = recordsOf(records, 'background').at(-1);
    const wasKilled = !records.some(({ type }) => type === 'end');
    const presumedEnd = isOutlived(records) ? Number.POSITIVE_INFINITY : lastAlive + DYING_MS;
    this.commandRan = openCalls(records).some(({ states }) => !states);
    this.#store = store;
    this.#lastAlive = lastAlive;
    this.#watched = recordsOf(records, 'close').flatMap(({ watched }) => (watched ? [watched] : []));
    this.#wasCutShort = this.commandRan || (wasKilled && background?.running === true);
    this.#backgroundUntil = background?.running ? presumedEnd : (background?.time ?? Number.NEGATIVE_INFINITY);
  }

  /** For a change that a look at the whole workspace found. */
  ofFound(change: Change): Author {
    const time = this.#timeOf(change.path);
    const isRewritten = change.before.kind === 'file' && change.after.kind === 'file';
    if (isRewritten && this.#watched.some(([from, to]) => from <= time && time < to)) return 'tool';
    if (isRewritten && this.#watched.some(([, to]) => time === to)) return 'unsure';
    if (this.#wasCutShort) return this.ofCutShort(change);
    return time <= this.#backgroundUntil ? 'unsure' : 'user';
  }

  /** For a change that a tool whose end was never recorded could have made. */
  ofCutShort(change: Change): Author {
    const time = this.#timeOf(change.path);
    if (this.commandRan && time < this.#lastAlive) return 'tool';
    // A deletion has only its folder's time, which any later change there overwrites.
    return time < this.#lastAlive + DYING_MS || change.after.kind === 'absent' ? 'unsure' : 'user';
  }

  /** For what is gone or closed, the time of the nearest ancestor that is left. No link is followed. */
  #timeOf(path: string): number {
    let time = Number.POSITIVE_INFINITY;
    try {
      for (const candidate of ['', ...ancestorsOf(path), path]) {
        const stats = this.#store.disk.stat(candidate);
        time = stats?.ctimeMs ?? time;
        if (!stats?.isDirectory()) break;
      }
    } catch (error) {
      if (!isOutOfReach(error)) throw error;
    }
    return time;
  }
}
