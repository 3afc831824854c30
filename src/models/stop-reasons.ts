import type { Reply } from './model-types.ts';

/** The servers' words for how a reply ended, across all protocols. */
const STOPS: readonly [RegExp, Reply['stop']][] = [
  [
    /^(stop|end|eos|eot|end_turn|stop_(sequence|word)|eos_token|complete|completed|finished|normal|null|none)$/i,
    'done',
  ],
  [/^(tool_calls?|tool_use|function_call)$/i, 'done'],
  [/^(length|max_(output_)?tokens|model_length|model_context_window_exceeded)$/i, 'length'],
  [/^(content_filter|refusal|sensitive|safety|recitation|prohibited_content|blocklist|spii|guardrail)/i, 'refused'],
];

/** Nothing for any other word: it may mean a failure, and half a reply must not pass for a whole one. */
export function stopOf(reason: string): Reply['stop'] | undefined {
  return STOPS.find(([words]) => words.test(reason))?.[1];
}
