import { visibleItems } from './visible-items.ts';
import { describeCall } from '../../tools/index.ts';
import type { ChatSummary, Store } from '../../store/store-types.ts';
import { setImmediate } from 'node:timers/promises';

/** Those of the chats in whose title, messages, calls or results each of the words occurs, in any case. */
export async function searchChats(store: Store, chats: readonly ChatSummary[], search: string): Promise<ChatSummary[]> {
  const fold = (text: string): string => text.normalize().toLowerCase();
  const found: ChatSummary[] = [];
  for (const chat of chats) {
    let missing = fold(search)
      .split(/\s+/)
      .filter((word) => !fold(chat.title).includes(word));
    for (const item of missing.length > 0 && chat.workspace ? visibleItems(store.chats.entries(chat.id)) : []) {
      const calls = item.role === 'assistant' ? item.calls.map((call) => describeCall(call).subject) : [];
      const text = fold([item.text, ...calls].join('\n'));
      missing = missing.filter((word) => !text.includes(word));
      if (missing.length === 0) break;
    }
    if (missing.length === 0) found.push(chat);
    // Each must be decrypted, and a server has to go on answering.
    await setImmediate();
  }
  return found;
}
