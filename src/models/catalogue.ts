// What is known of model families by name. A server's own figure, and the user's, come before these.
import type { Usage } from '../protocol/events.ts';
import type { Model } from './model-types.ts';

interface Limits {
  readonly contextWindow: number;
  readonly maxOutputTokens: number;
}

/** The first match counts. Windows are those that need no special tier, and output is capped at what a step can use. */
const FAMILIES: readonly [pattern: RegExp, contextWindow: number, maxOutputTokens: number][] = [
  [/claude-3-(haiku|opus)/, 200_000, 4096],
  [/claude-3[-.]5/, 200_000, 8192],
  [/claude/, 200_000, 32_000],
  [/gpt-5.*-chat|gpt-4o/, 128_000, 16_384],
  [/gpt-[5-9]/, 272_000, 64_000],
  [/gpt-4\.1/, 1_000_000, 32_768],
  [/gpt-4-turbo/, 128_000, 4096],
  [/(^|\/)o[134]\b|codex/, 200_000, 50_000],
  [/gemini/, 1_000_000, 32_768],
  [/qwen3-coder|kimi-k2|grok-(4|code)/, 256_000, 32_768],
  [/gpt-oss|glm-[45]|minimax/, 128_000, 32_768],
  [/deepseek|devstral|mistral-(small|medium|large)|llama-?(3\.[1-3]|4)|gemma-?[34]/, 128_000, 8192],
  [/qwen(2|3(?!\.))/, 32_768, 8192],
  [/smollm2/, 8192, 2048],
];

/** Most hosted models have at least this. A smaller server refuses a long request, and its answer corrects the figure. */
const UNKNOWN: Limits = { contextWindow: 128_000, maxOutputTokens: 16_384 };

export function limitsOf(model: string): Limits {
  const family = FAMILIES.find(([pattern]) => pattern.test(model.toLowerCase()));
  return family ? { contextWindow: family[1], maxOutputTokens: family[2] } : UNKNOWN;
}

/** US dollars for a million tokens. */
export interface Price {
  readonly input: number;
  readonly cachedInput: number;
  readonly cacheWrite: number;
  readonly output: number;
}

const FREE: Price = { input: 0, cachedInput: 0, cacheWrite: 0, output: 0 };

const claude = (input: number, output: number) => ({
  input,
  cachedInput: input / 10,
  cacheWrite: input * 1.25,
  output,
});
const gpt = (input: number, cachedInput: number, output: number) => ({ input, cachedInput, cacheWrite: input, output });

/** List prices by exact name, since a guess from the family could be wrong by a factor of ten. */
const PRICES = new Map<string, Price>([
  ['claude-opus-4-5', claude(5, 25)],
  ['claude-opus-4-6', claude(5, 25)],
  ['claude-opus-4-7', claude(5, 25)],
  ['claude-sonnet-4-5', claude(3, 15)],
  ['claude-sonnet-4-6', claude(3, 15)],
  ['claude-haiku-4-5', claude(1, 5)],
  ['gpt-5.4', gpt(2.5, 0.25, 15)],
  ['gpt-5.2', gpt(1.75, 0.175, 14)],
  ['gpt-5.1', gpt(1.25, 0.125, 10)],
  ['gpt-5', gpt(1.25, 0.125, 10)],
  ['gpt-5-mini', gpt(0.25, 0.025, 2)],
  ['gpt-5-nano', gpt(0.05, 0.005, 0.4)],
  ['gpt-4.1', gpt(2, 0.5, 8)],
  ['gpt-4.1-mini', gpt(0.4, 0.1, 1.6)],
]);

/** `undefined` where the price is not known, as for any reseller. */
export function priceOf({ provider, name }: Pick<Model, 'provider' | 'name'>): Price | undefined {
  if (provider === 'local') return FREE;
  if (provider !== 'anthropic' && provider !== 'openai') return undefined;
  return PRICES.get(name.replace(/-\d{4}-?\d\d-?\d\d$/, ''));
}

/** In US dollars. */
export function costOf({ inputTokens, cachedTokens, cacheWriteTokens = 0, outputTokens }: Usage, price: Price): number {
  const input = (inputTokens - cachedTokens - cacheWriteTokens) * price.input;
  const cache = cachedTokens * price.cachedInput + cacheWriteTokens * price.cacheWrite;
  return (input + cache + outputTokens * price.output) / 1e6;
}
