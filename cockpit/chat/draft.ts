import { refreshOverview } from '../state/app-state.ts';
import { navigate } from '../state/route.ts';
import { asCommand } from '../../src/protocol/chat.ts';
import { type Signal, signal } from '@preact/signals';
import type { OutputOf } from '../../src/frontends/web/api/contract.ts';
import { type InputOf, api } from '../api.ts';

type Image = NonNullable<InputOf<'POST /chats/{chat}/messages'>['images']>[number];

type Returned = OutputOf<'POST /chats/{chat}/stop'>['messages'][number];

export const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'] as const;
const MAX_IMAGE_BYTES = 3.75 * 1024 * 1024;

export interface Draft {
  readonly text: string;
  readonly images: readonly (Image & { readonly name: string })[];
  /** Stays with a message whose sending seemed to fail, so that sending it again makes no second turn. */
  readonly sent?: { readonly id: string; readonly text: string };
}

export const EMPTY_DRAFT: Draft = { text: '', images: [] };
// In memory alone: what is typed has not passed the redactor, and the browser's storage is not encrypted.
const drafts = new Map<string, Signal<Draft>>();

/** What is typed and not yet sent, for a chat's id or `new`. */
export function draftOf(key: string): Signal<Draft> {
  const draft = drafts.get(key) ?? signal(EMPTY_DRAFT);
  drafts.set(key, draft);
  return draft;
}

/** Puts messages in front of whatever has been typed since. */
export function returnToDraft(key: string, messages: readonly Returned[], sent?: Draft['sent']): void {
  const draft = draftOf(key);
  const images = messages.flatMap((message) => message.images.map((image) => ({ name: 'image', ...image })));
  draft.value = {
    text: [...messages.map(({ text }) => text), draft.value.text].filter(Boolean).join('\n\n'),
    images: [...(images as Draft['images']), ...draft.value.images],
    sent,
  };
}

/** A message that is refused returns to the chat's draft. */
export async function send(chat: string, draft: Draft, when?: 'turn'): Promise<void> {
  const { text, sent } = draft;
  const id = sent?.text === text ? sent.id : crypto.randomUUID();
  const images = draft.images.map(({ mediaType, base64 }) => ({ mediaType, base64 }));
  try {
    if (asCommand(text)?.name === 'fork') await fork(chat, { ...draft, text: asCommand(text)?.rest ?? '' });
    else if (text.startsWith('!')) {
      await api('POST /chats/{chat}/commands', { chat, id, command: text.slice(1).trim() });
    } else await api('POST /chats/{chat}/messages', { chat, id, text, images, when });
  } catch (error) {
    returnToDraft(chat, [draft], { id, text });
    throw error;
  }
}

export async function attach(draft: Signal<Draft>, files: readonly File[]): Promise<void> {
  for (const file of files) {
    const mediaType = IMAGE_TYPES.find((type) => type === file.type);
    if (!mediaType) throw new Error(`${file.name} is no PNG, JPEG, GIF or WebP image`);
    if (file.size > MAX_IMAGE_BYTES) throw new Error(`${file.name} is larger than 3.75 MiB`);
    const bytes = new Uint8Array(await file.arrayBuffer());
    const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
    draft.value = { ...draft.value, images: [...draft.value.images, { name: file.name, mediaType, base64 }] };
  }
}

async function fork(chat: string, rest: Draft): Promise<void> {
  const { id } = await api('POST /chats/{chat}/fork', { chat });
  draftOf(id).value = rest;
  await refreshOverview();
  navigate('chat', id);
}
