// A reply without a call ends a turn only when it is an answer.
import { PaddockError } from '../base/errors.ts';
import type { Reply } from '../models/model-types.ts';
import type { Redacted } from '../protocol/redacted.ts';
import { safe } from '../security/secrets/compose.ts';

/** How often in a row the model is asked again. */
export const MAX_ASKS = 3;
/** With more prose than this around it, a call in a code block is an example in an answer. */
const MAX_PROSE_AROUND_CALL = 400;
const LAST_SENTENCE_LENGTH = 300;

export interface Shortfall {
  /** For the user: what the reply was. */
  readonly was: string;
  /** For the model. */
  readonly note: Redacted;
  readonly hint: string;
}

const EMPTY: Shortfall = {
  was: 'empty',
  note: safe`[Paddock: your reply was empty. Make the next call or, if the task is done, say so.]`,
  hint: 'go on with `paddock run --continue`, or try another model',
};
const CUT_OFF: Shortfall = {
  was: 'cut off at the length limit',
  note: safe`[Paddock: your reply was cut off at the length limit. Go on from there, more briefly.]`,
  hint: 'raise maxOutputTokens in the settings, or lower --reasoning',
};
const DESCRIBED: Shortfall = {
  was: 'only a description of a call',
  note: safe`[Paddock: you described a step but made no call, so nothing ran. Text and code blocks never run. Make the call now or, if none is needed, say that you are done.]`,
  hint: 'see with `paddock models check` whether this model can call tools',
};

const CODE_BLOCK = /^ *(```|~~~)[^]*?(?:^ *\1|(?![^]))/gm;
const INTENT =
  /\b(?:let me|let's|i'll|i will|i'm going to|i am going to|i need to|we need to|we'll|we will) (?:(?:now|first|then|next|also|just|try to|go ahead and|start by|proceed to) )*(?:read|re-?run|run|execut|check|look|inspect|examin|open|search|list|edit|fix|updat|modify|chang|writ|creat|apply|call|us(?:e|ing) the|verify|test)/i;
const OFFER = /\b(?:if|once|when|unless|after you|let me know|next time|later)\b|\?/i;

export interface Situation {
  readonly toolNames: readonly string[];
  /** A plan rightly says what will be done. */
  readonly isPlanning: boolean;
  /** A small model that has made no call in this turn often writes its work into a code block instead. */
  readonly doubtsCode: boolean;
}

/** Why a reply without calls is no answer, if it is none. */
export function shortfallOf({ text, stop }: Pick<Reply, 'text' | 'stop'>, situation: Situation): Shortfall | undefined {
  if (stop === 'length') return CUT_OFF;
  if (text.trim() === '') return EMPTY;
  return !situation.isPlanning && describesCall(text, situation) ? DESCRIBED : undefined;
}

function describesCall(text: string, { toolNames, doubtsCode }: Situation): boolean {
  const blocks = text.match(CODE_BLOCK) ?? [];
  if (doubtsCode && blocks.length > 0) return true;
  const prose = text.replace(CODE_BLOCK, '').replaceAll('’', "'").trim();
  const names = toolNames.map((name) => name.replace(/\W/g, '.')).join('|');
  // `search` and `process` are names in ordinary code too, so only a name with an underscore counts by itself.
  const written = new RegExp(
    `"(?:name|tool)": *"(?:${names})"|<function=(?:${names})>|^ *(?=\\w*_)(?:${names})\\b[ (:{]`,
    'm',
  );
  if (prose.length <= MAX_PROSE_AROUND_CALL && written.test(text)) return true;
  const last =
    prose
      .slice(-LAST_SENTENCE_LENGTH)
      .split(/(?<=[.!?])\s+|\n/)
      .at(-1) ?? '';
  return INTENT.test(last) && !OFFER.test(last);
}

export function noAnswer({ was, hint }: Shortfall): PaddockError {
  return new PaddockError('no_answer', `the model was asked ${MAX_ASKS} more times, and its reply was still ${was}`, {
    hint,
  });
}
