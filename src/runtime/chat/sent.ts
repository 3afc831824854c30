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
  /** How many requests the model has answered. */
  readonly steps: number;
  readonly system: string;
  /** Those that are offered now. */
  readonly tools: readonly ToolDefinition[];
  readonly messages: readonly SentMessage[];
}

/** Rebuilds a request with the code that built it. By default, the last one that was answered. */
export function sentRequest(entries: readonly ChatEntry[], wanted?: number, tools = BUILT_IN_TOOLS): SentRequest {
  const replies = [...readEntries(entries)].flatMap(({ kind, body }, index) =>
    kind === 'message' && body.role === 'assistant' ? [index] : [],
  );
  const step = Math.max(1, Math.min(wanted ?? replies.length, replies.length + 1));
  const conversation = new Conversation(entries.slice(0, replies[step - 1]), () => {});
  const messages = conversation.forRequest().map(shown);
  return { step, steps: replies.length, system: conversation.system ?? '', messages, tools: tools.map(toolDefinition) };
}

// Field by field, because sealed reasoning was never redacted.
function shown(message: Message): SentMessage {
  const { role, text } = message;
  if (role !== 'assistant') return { role, text, images: message.images?.length ?? 0, calls: [] };
  const calls = message.calls.map(({ name, input }) => ({ name, input }));
  return { role, text, images: 0, calls, reasoning: message.reasoning?.text };
}
