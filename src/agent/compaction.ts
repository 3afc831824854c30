import { PaddockError } from '../base/errors.ts';
import { counted, grouped } from '../base/wording.ts';
import type { Message, ModelEvent } from '../models/model-types.ts';
import type { Emit, Usage } from '../protocol/events.ts';
import type { Redacted } from '../protocol/redacted.ts';
import { clipRedacted, safe } from '../security/secrets/compose.ts';
import type { Redactor } from '../security/secrets/redactor-types.ts';
import { tokensInMessages } from './budget.ts';
import type { Dialogue } from './dialogue.ts';
import { handover } from './handover.ts';

/** Shares of the window. The last step stays even if larger, up to the second, since the model has not seen its results. */
const RECENT_SHARE = 0.15;
const LAST_STEP_SHARE = 0.4;
const SUMMARY_SHARE = 0.08;
const SUMMARY_ATTEMPTS = 3;

const SUMMARY_REQUEST = safe`[Paddock: the conversation above is about to be replaced by your summary. Call no tool. Write a brief hand-over for yourself: the goal; what is done, with file names; what you learnt; what failed or was declined; the next steps.]`;

export interface Compacting {
  readonly dialogue: Dialogue;
  readonly redactor: Redactor;
  readonly emit: Emit;
  readonly signal: AbortSignal;
  readonly onUsage: (usage: Usage) => void;
}

/** Replaces older messages with a summary. When that fails or would not help, it throws and the history stays whole. */
export async function compact(compacting: Compacting): Promise<void> {
  const { dialogue, redactor, emit } = compacting;
  const { conversation, budget } = dialogue;
  const { messages, standing } = conversation;
  if (!messages.some(({ role }) => role === 'assistant')) throw tooSmall(dialogue);

  const before = dialogue.contextTokens();
  const compacted = (split: number, summary: Redacted): [Message, ...Message[]] => [
    { role: 'user', text: handover({ standing, summary, messages, split, budget, redactor }) },
    ...messages.slice(split),
  ];
  const roomForSummary = redactor.text(' '.repeat(budget.bytes(SUMMARY_SHARE)));
  const split = [recentStart(messages, budget.window), messages.length].find((start) =>
    dialogue.fits(compacted(start, roomForSummary)),
  );
  if (split === undefined) throw tooSmall(dialogue);

  const summary = clipRedacted(
    await summarise(messages.slice(0, split), compacting),
    budget.bytes(SUMMARY_SHARE),
    'ends',
  );
  conversation.add({
    kind: 'compaction',
    body: { summary, text: compacted(split, summary)[0].text, kept: messages.length - split },
  });
  const message = `Summarised ${counted(split, 'earlier message')}: about ${grouped(before)} tokens became ${grouped(dialogue.contextTokens())}.`;
  emit({ type: 'notice', kind: 'compaction', message: redactor.text(message) });
}

/** Where the messages that stay begin. Never between a call and its result, and after at least one reply. */
function recentStart(messages: readonly Message[], window: number): number {
  const firstReply = messages.findIndex(({ role }) => role === 'assistant');
  let start = messages.length;
  let tokens = 0;
  for (let index = messages.length - 1; index > firstReply; index--) {
    tokens += tokensInMessages(messages.slice(index, index + 1));
    const holdsReply = messages.slice(start).some(({ role }) => role === 'assistant');
    if (tokens > window * (holdsReply ? RECENT_SHARE : LAST_STEP_SHARE)) break;
    if (messages[index]?.role !== 'tool') start = index;
  }
  return start;
}

async function summarise(messages: readonly Message[], compacting: Compacting): Promise<Redacted> {
  const { dialogue, redactor, signal, emit, onUsage } = compacting;
  const onEvent = (event: ModelEvent): void => {
    if (event.type === 'retry' || event.type === 'wait') {
      emit({ type: 'notice', kind: 'retry', message: redactor.text(event.message) });
    }
  };
  let room = dialogue.budget.requestTokens;
  for (let attempt = 1; attempt <= SUMMARY_ATTEMPTS; attempt++) {
    const request = shrink(
      [...messages, { role: 'user', text: SUMMARY_REQUEST }],
      (candidate) => dialogue.contextTokens(candidate) <= room,
    );
    try {
      const reply = await dialogue.send({ messages: request, toolChoice: 'none', onEvent, signal });
      onUsage(reply.usage);
      if (reply.text.trim() !== '') return redactor.text(reply.text.trim());
    } catch (error) {
      if (!isOverflow(error) || attempt === SUMMARY_ATTEMPTS) throw error;
      room = dialogue.contextTokens(request) / 2;
    }
  }
  throw new PaddockError('compaction_failed', "the context is full, and the model's summary of it came back empty", {
    hint: 'the chat is kept whole; resume it with another model or a larger --context-window',
  });
}

/** Makes the request for a summary fit: first by cutting long texts ever shorter, then by leaving out the oldest steps. */
function shrink(messages: readonly Message[], fits: (messages: readonly Message[]) => boolean): readonly Message[] {
  let shrunk = messages;
  for (const bytes of [8000, 2000, 500]) {
    if (fits(shrunk)) return shrunk;
    shrunk = messages.map((message, index) => (index === 0 ? message : shorten(message, bytes)));
  }
  while (!fits(shrunk)) {
    const next = shrunk.findIndex(({ role }, index) => index > 1 && role !== 'tool');
    if (next === -1) break;
    shrunk = shrunk.toSpliced(1, next - 1);
  }
  return shrunk;
}

function shorten(message: Message, bytes: number): Message {
  const text = clipRedacted(message.text, bytes, 'ends');
  return message.role === 'assistant' ? { ...message, text } : { ...message, text, images: undefined };
}

export function isOverflow(error: unknown): boolean {
  return error instanceof PaddockError && error.code === 'context_overflow';
}

export function isTooLong(error: unknown): boolean {
  return isOverflow(error) || (error instanceof PaddockError && error.code === 'context_too_small');
}

function tooSmall(dialogue: Dialogue): PaddockError {
  const { window, replyTokens } = dialogue.budget;
  return new PaddockError(
    'context_too_small',
    `about ${grouped(dialogue.contextTokens())} tokens and ${grouped(replyTokens)} for the reply do not fit a window of ${grouped(window)}, and a summary would not help`,
    { hint: 'shorten the prompt or AGENTS.md, or give a larger --context-window if the model has one' },
  );
}
