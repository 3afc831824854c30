// Newer Claude models sign their thinking together with all that came before it. After a compaction, or a change of
// tools, they refuse it. So each seal notes the history that it was made for, and goes back only after that history.
import { sha256 } from '../base/hash.ts';
import type { Message, ModelRequest } from './model-types.ts';

const digests = new WeakMap<Message, string>();

/** `history` is what a seal in the reply to these messages is to note. */
export function withFittingSeals({ system, tools, messages }: ModelRequest): { messages: Message[]; history: string } {
  let history = sha256(JSON.stringify([system, tools]));
  const fitting = messages.map((message) => {
    const isStale = message.role === 'assistant' && (message.sealed?.history ?? history) !== history;
    history = sha256(history + digestOf(message));
    return isStale ? { ...message, sealed: undefined, reasoning: undefined } : message;
  });
  return { messages: fitting, history };
}

function digestOf(message: Message): string {
  const known = digests.get(message);
  if (known) return known;
  const rest = message.role === 'assistant' ? message.calls : message.images?.map(({ base64 }) => base64).join();
  const digest = sha256(JSON.stringify([message.role, message.text, rest || '']));
  digests.set(message, digest);
  return digest;
}
