import type { Usage } from '../protocol/events.ts';

export const EFFORTS = ['off', 'low', 'medium', 'high'] as const;
export type Effort = (typeof EFFORTS)[number];

/** US dollars for a million tokens, in a request whose prompt has more tokens than `above`. */
export interface Price {
  readonly above: number;
  readonly input: number;
  readonly cachedInput: number;
  readonly cacheWrite: number;
  readonly output: number;
}

/** What is absent is not known. */
export interface ModelFacts {
  readonly contextWindow: number;
  readonly maxOutputTokens: number;
  readonly takesImages?: boolean;
  /** Empty for a model that does not reason. */
  readonly efforts?: readonly Effort[];
  /** From the shortest prompt to the longest. */
  readonly prices?: readonly Price[];
}

/** Most hosted models have at least this. A smaller server refuses a long request, and its answer corrects the figure. */
export const UNKNOWN_MODEL: ModelFacts = { contextWindow: 128_000, maxOutputTokens: 16_384 };

/** Of one request, in US dollars. */
export function costOf(usage: Usage, { prices }: ModelFacts): number | undefined {
  const { inputTokens, cachedTokens, cacheWriteTokens = 0, outputTokens } = usage;
  const price = prices?.findLast(({ above }, index) => index === 0 || inputTokens > above);
  if (!price) return undefined;
  const input = Math.max(0, inputTokens - cachedTokens - cacheWriteTokens) * price.input;
  const cache = cachedTokens * price.cachedInput + cacheWriteTokens * price.cacheWrite;
  return (input + cache + outputTokens * price.output) / 1e6;
}

/** The least effort that the model takes and that is no less than the wish, or else its greatest. */
export function nearestEffort(wish: Effort | undefined, { efforts }: ModelFacts): Effort | undefined {
  if (!wish || !efforts) return wish;
  return efforts.find((effort) => EFFORTS.indexOf(effort) >= EFFORTS.indexOf(wish)) ?? efforts.at(-1);
}
