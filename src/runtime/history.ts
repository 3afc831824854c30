// Stored chats, as front ends find and read them.
import { notFound } from '../store/chats.ts';
import type { ChatSummary, Store } from '../store/store-types.ts';

export { localActor } from '../store/local-actor.ts';
export { describeCall } from '../tools/index.ts';

/** `id` may be a unique start of one. */
export function findChat(store: Store, id: string): ChatSummary {
  const chat = store.chats.get(id);
  if (!chat) throw notFound(id);
  return chat;
}

export { notFound };

/** A chat's id, and then those of its subagents' chats. */
export function familyOf(store: Store, id: string): string[] {
  const children = store.chats.list({ workspace: findChat(store, id).workspace }).filter(({ parent }) => parent === id);
  return [id, ...children.map((child) => child.id)];
}
