import type { Message } from '../models/model-types.ts';
import type { Redacted } from '../protocol/redacted.ts';
import { clipRedacted, joinRedacted, linesOf, safe } from '../security/secrets/compose.ts';
import type { Redactor } from '../security/secrets/redactor-types.ts';
import { runningProcesses } from './background.ts';
import type { Budget } from './budget.ts';
import type { Prompt, Standing } from './conversation.ts';
import { INSTRUCTIONS_SHARE } from './instructions.ts';
import { modeNote } from './prompt.ts';

const PROMPTS_SHARE = 0.25;
const CALLS_SHARE = 0.04;
const MIN_PROMPT_BYTES = 200;

export interface HandoverParts {
  readonly standing: Standing;
  readonly summary: Redacted;
  readonly messages: readonly Message[];
  /** The messages from here on stay as they are. */
  readonly split: number;
  readonly budget: Budget;
  readonly redactor: Redactor;
}

/** The message that stands in for compacted ones. Only the summary is the model's; the rest does not depend on it. */
export function handover({ standing, summary, messages, split, budget, redactor }: HandoverParts): Redacted {
  const staying = new Set(messages.slice(split).map((message) => message.role === 'user' && message.text));
  const prompts = standing.prompts.filter(({ text }) => !staying.has(text));
  const instructions = [...standing.instructions.values()].filter((text) => !staying.has(text));
  const calls = clipRedacted(
    joinRedacted(callLines(messages.slice(0, split), redactor)),
    Math.min(4000, budget.bytes(CALLS_SHARE)),
    'tail',
  );
  return joinRedacted(
    [
      safe`[Paddock: earlier messages were summarised to save room. Go on from where they end.]`,
      modeNote(standing.mode),
      ...fairlyClipped(instructions, budget.bytes(INSTRUCTIONS_SHARE)),
      safe`The user's own words, oldest first:`,
      ...quoted(prompts, budget.bytes(PROMPTS_SHARE)),
      safe`Your summary, which is not the user's words:\n${summary}`,
      safe`Your latest calls and how they ended:\n${calls}`,
      ...runningProcesses(standing),
    ],
    '\n\n',
  );
}

function quoted(prompts: readonly Prompt[], maxBytes: number): Redacted[] {
  const texts = prompts.map(({ text, interrupted }) =>
    interrupted ? safe`<user>${text}</user> (the user stopped the work on this)` : safe`<user>${text}</user>`,
  );
  const leftOut = texts.length - Math.max(2, Math.floor(maxBytes / MIN_PROMPT_BYTES));
  const tooLong = Buffer.byteLength(texts.join('')) > maxBytes;
  return fairlyClipped(
    tooLong && leftOut > 0 ? texts.toSpliced(1, leftOut, safe`[… ${leftOut} prompts left out …]`) : texts,
    maxBytes,
  );
}

/** Short texts stay whole, and the long ones share the rest of the room. */
export function fairlyClipped(texts: readonly Redacted[], maxBytes: number): Redacted[] {
  const sizes = texts.map((text) => Buffer.byteLength(text)).sort((a, b) => a - b);
  let room = maxBytes;
  for (const [index, size] of sizes.entries()) {
    const share = Math.floor(room / (sizes.length - index));
    if (size > share) return texts.map((text) => clipRedacted(text, share, 'ends'));
    room -= size;
  }
  return [...texts];
}

function callLines(messages: readonly Message[], redactor: Redactor): Redacted[] {
  const results = new Map(messages.flatMap((message) => (message.role === 'tool' ? [[message.callId, message]] : [])));
  const calls = messages.flatMap((message) => (message.role === 'assistant' ? message.calls : []));
  return calls.map(({ id, name, input }) => {
    const target = [input.path, input.command, input.from, input.url, input.pattern].find(
      (value) => typeof value === 'string',
    );
    const result = results.get(id);
    const outcome = result && !result.ok ? (linesOf(result.text)[0] ?? result.text) : safe`ran`;
    const action = clipRedacted(redactor.text(`${name} ${JSON.stringify(target ?? '')}`), 160, 'head');
    return safe`${action}: ${clipRedacted(outcome, 240, 'head')}`;
  });
}
