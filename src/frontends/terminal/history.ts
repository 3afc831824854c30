import { replay } from '../../runtime/chat/replay.ts';
import type { Store } from '../../store/store-types.ts';

const MAX_CHATS = 20;
const MAX_PROMPTS = 100;

/**
 * The workspace's latest prompts, oldest first. They are read from its chats and kept nowhere else, so they are
 * encrypted and redacted, and they go when their chat is deleted.
 */
export function earlierPrompts(store: Store, workspace: string): string[] {
  let prompts: string[] = [];
  for (const { id, owner, parent } of store.chats.list({ workspace, limit: MAX_CHATS })) {
    if (prompts.length >= MAX_PROMPTS) break;
    if (owner !== undefined || parent !== undefined) continue;
    const typed = [...replay(store.chats.entries(id))].filter((event) => event.type === 'prompt');
    prompts = [...typed.map(({ text, isCommand }) => (isCommand ? `!${text}` : text)), ...prompts];
  }
  return prompts.slice(-MAX_PROMPTS);
}
