import { RateLimiterMemory } from 'rate-limiter-flexible';

/** So many for each key in each period. It counts in memory, so no key is ever stored. */
export class RateLimit {
  readonly #limiter: RateLimiterMemory;
  readonly #refusal: (waitSeconds: number) => Error;

  constructor(points: number, periodMs: number, refusal: (waitSeconds: number) => Error) {
    this.#limiter = new RateLimiterMemory({ points, duration: periodMs / 1000 });
    this.#refusal = refusal;
  }

  /** Gives 0, or the seconds until `key` may try again. */
  async take(key: string): Promise<number> {
    const { consumedPoints, msBeforeNext } = await this.#limiter.penalty(key);
    return consumedPoints > this.#limiter.points ? Math.ceil(msBeforeNext / 1000) : 0;
  }

  async require(key = ''): Promise<void> {
    const waitSeconds = await this.take(key);
    if (waitSeconds > 0) throw this.#refusal(waitSeconds);
  }

  async giveBack(key: string): Promise<void> {
    await this.#limiter.reward(key);
  }

  async forget(key: string): Promise<void> {
    await this.#limiter.delete(key);
  }
}
