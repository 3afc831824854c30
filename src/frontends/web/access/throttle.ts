import { PaddockError } from '../../../base/errors.ts';
import { RateLimit } from '../../../base/rate-limit.ts';

export class TooManyRequests extends PaddockError {
  readonly seconds: number;

  constructor(what: string, seconds: number) {
    super('too_many_requests', `too many ${what}`, { hint: `try again in ${seconds} s` });
    this.seconds = seconds;
  }
}

/** `what` is what is counted, in the plural. */
export function throttle(what: string, points: number, periodMs: number): RateLimit {
  return new RateLimit(points, periodMs, (seconds) => new TooManyRequests(what, seconds));
}
