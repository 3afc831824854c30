import { RateLimit } from '../../base/rate-limit.ts';
import { CODE_LIFETIME_MS, type Limits, MINUTE } from '../limits.ts';
import { PROOF_WINDOW_MS } from '../proof.ts';
import { tooMany } from './context.ts';

const allowance = (points: number, periodMs = MINUTE): RateLimit => new RateLimit(points, periodMs, tooMany);

/** Each process counts for itself, in memory, so no address is ever stored. */
export class Throttles {
  readonly requests: RateLimit;
  readonly signIns: RateLimit;
  readonly offers: RateLimit;
  readonly calls: RateLimit;
  /** A proof is good from one window before its time to one after. */
  readonly proofs = allowance(1, 2 * PROOF_WINDOW_MS);
  readonly #guesses: RateLimit;

  constructor(limits: Limits) {
    this.requests = allowance(limits.requestsPerSourcePerMinute);
    this.signIns = allowance(limits.signInsPerSourcePerMinute);
    this.offers = allowance(limits.offersPerSourcePerMinute);
    this.calls = allowance(limits.callsPerGrantPerMinute);
    this.#guesses = allowance(limits.wrongGuesses, CODE_LIFETIME_MS);
  }

  /** Counts a guess before it is tried, so that guesses sent at once gain nothing. A right one costs nothing. */
  async guess<T>(
    source: string,
    attempt: () => Promise<T | undefined>,
  ): Promise<{ found: T | undefined } | { waitSeconds: number }> {
    const waitSeconds = await this.#guesses.take(source);
    if (waitSeconds > 0) return { waitSeconds };
    const found = await attempt();
    if (found) await this.#guesses.giveBack(source);
    return { found };
  }
}
