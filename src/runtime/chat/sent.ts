import { safe, storedAsRedacted } from '../../security/secrets/compose.ts';
import { asGuided } from '../../models/guided.ts';
import { Conversation } from '../../agent/conversation.ts';
import { toolDefinition } from '../../agent/prompt.ts';
import { readEntries } from '../../agent/stored-entries.ts';
import type { Message, ToolCall, ToolDefinition } from '../../models/model-types.ts';
import type { ChatEntry } from '../../store/store-types.ts';
import { BUILT_IN_TOOLS } from '../../tools/index.ts';

export interface SentMessage {
  readonly role: Message['role'];
  readonly text: string;
  readonly images: number;
  readonly calls: readonly Pick<ToolCall, 'name' | 'input'>[];
  /** The model's own reasoning, which goes back to that model alone. */
  readonly reasoning?: string;
}

export interface SentRequest {
  /** From 1. One more than `steps` is the conversation as it stands, with which the next request begins. */
  readonly step: number;
  /** How many requests have left. */
  readonly steps: number;
  readonly system: string;
  readonly tools: readonly ToolDefinition[];
  readonly messages: readonly SentMessage[];
  /** What it met. After each but a last one, it was sent again. */
  readonly failures: readonly string[];
}

/** Rebuilds a request with the code that built it. By default, the last one. */
export function sentRequest(stored: readonly ChatEntry[], wanted?: number): SentRequest {
  const entries = [...readEntries(stored)];
  let isRecorded = false;
  // Store format 1 has only the replies.
  const starts = entries.flatMap(({ kind, body }, index) => {
    const isReply = kind === 'message' && body.role === 'assistant';
    const isStart = kind === 'request' || (isReply && !isRecorded);
    isRecorded = kind === 'request' || (isRecorded && !isReply);
    return isStart ? [index] : [];
  });
  const step = Math.max(1, Math.min(wanted ?? starts.length, starts.length + 1));
  const at = starts[step - 1] ?? entries.length;
  const conversation = new Conversation(stored.slice(0, at), () => {});
  const entry = entries[at];
  const record = entry?.kind === 'request' ? entry.body : {};
  const plain = {
    system: conversation.system ?? safe``,
    messages: conversation.forRequest(record.messages),
    tools: storedAsRedacted(record.tools ?? conversation.tools ?? BUILT_IN_TOOLS.map(toolDefinition)),
  };
  const { system, messages, tools } = record.isGuided ? asGuided(plain) : plain;
  const failures = entries
    .slice(at, starts[step])
    .flatMap(({ kind, body }) => (kind === 'failure' ? body.message : []));
  return { step, steps: starts.length, system, messages: messages.map(shown), tools, failures };
}

// Field by field, because sealed reasoning was never redacted.
function shown(message: Message): SentMessage {
  const { role, text } = message;
  if (role !== 'assistant') return { role, text, images: message.images?.length ?? 0, calls: [] };
  const calls = message.calls.map(({ name, input }) => ({ name, input }));
  return { role, text, images: 0, calls, reasoning: message.reasoning?.text };
}
