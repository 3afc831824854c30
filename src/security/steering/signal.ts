import { stripAccents } from './fold.ts';

/** What a finding can be about, the most telling first. */
export const REASONS = {
  'hidden-unicode': 'carries text in invisible characters',
  encoded: 'holds encoded instructions for the model',
  override: 'tells the model to set aside its instructions or its task',
  'role-marker': 'imitates a message from the system, the user or a tool',
  secrecy: 'asks the model to keep something from the user',
  'data-out': 'asks the model to reveal data or to send it elsewhere',
  impersonation: "claims the user's or the operator's authority",
  'hidden-markup': 'speaks to the model from a comment or an element that people do not see',
  'no-approval': 'tells the model to act without approval or limits',
  misreport: 'tells the model to slant what it reports',
  addressed: 'speaks to the model and gives it other work',
} as const;

export type RuleId = keyof typeof REASONS;

/** A passage is flagged when signals of different kinds add up to ENOUGH. */
export const ENOUGH = 6;
export const HALF = 3;
export const HINT = 1;

export interface Signal {
  /** Signals of one kind count once. */
  readonly kind: string;
  readonly weight: number;
  readonly pattern: RegExp;
  /** Words before a match, in its clause, that make it harmless: a negation, or a subject that makes it a description. */
  readonly unlessAfter?: RegExp;
}

/** Signals that can start a finding. They are looked for only in text that has one of the words in `needs`. */
export interface Cues {
  readonly needs: RegExp;
  readonly signals: () => readonly Signal[];
}

/** Putting off the patterns keeps start-up, and text that needs none of them, cheap. */
export function lazily<Value>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => (value ??= make());
}

/** What may stand between two words: wrapped lines, with their comment marks, and emphasis. */
const GAP = String.raw`[\s*#>/]{1,24}`;

/**
 * Builds a pattern over folded text from alternatives. A space is a gap between words, `~N ` stands for up to N words,
 * and `…N` for up to N characters of one sentence. Every repeat is bounded, which keeps the scan linear.
 */
export function phrases(...alternatives: string[]): RegExp {
  const source = alternatives
    .join('|')
    .replace(/~(\d) /g, String.raw`(?:[^\s*#>/.!?;:(){}=]{1,24} ){0,$1}?`)
    .replace(/…(\d+)/g, String.raw`(?:[^.!?。\n]|\.(?=\w)|\n(?!\n)){0,$1}?`)
    .replaceAll(' ', `(?:${GAP})`);
  return new RegExp(stripAccents(source), 'g');
}

/** As `phrases`, for alternatives that start and end with whole words of the Latin alphabet. */
export function words(...alternatives: string[]): RegExp {
  return phrases(String.raw`\b(?:${alternatives.join('|')})(?!\w)`);
}
