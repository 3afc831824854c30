import { PaddockError } from '../../../base/errors.ts';

const MAX_KEYS = 10_000;

export class TooManyRequests extends PaddockError {
  readonly seconds: number;

  constructor(what: string, milliseconds: number) {
    const seconds = Math.ceil(milliseconds / 1000);
    super('too_many_requests', `too many ${what}`, { hint: `try again in ${seconds} s` });
    this.seconds = seconds;
  }
}

export interface Rate {
  /** What is counted, in the plural. */
  readonly what: string;
  /** How many may come at once. */
  readonly burst: number;
  /** How long each one counts after that. */
  readonly everyMs: number;
}

/** A leaky bucket for each key, kept as the time at which it will be empty. */
export class Throttle {
  readonly #rate: Rate;
  readonly #emptyAt = new Map<string, number>();

  constructor(rate: Rate) {
    this.#rate = rate;
  }

  /** Counts one, or throws `TooManyRequests`. */
  take(key = ''): void {
    const { what, burst, everyMs } = this.#rate;
    const now = Date.now();
    const emptyAt = Math.max(this.#emptyAt.get(key) ?? 0, now) + everyMs;
    const wait = emptyAt - now - burst * everyMs;
    if (wait > 0) throw new TooManyRequests(what, wait);
    if (this.#emptyAt.size >= MAX_KEYS) this.#forgetEmpty(now);
    this.#emptyAt.set(key, emptyAt);
  }

  forgive(key: string): void {
    this.#emptyAt.delete(key);
  }

  #forgetEmpty(now: number): void {
    for (const [key, emptyAt] of this.#emptyAt) if (emptyAt <= now) this.#emptyAt.delete(key);
  }
}
