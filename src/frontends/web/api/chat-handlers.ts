import { secretsOfChat } from '../../../runtime/chat/secrets.ts';
import { searchChats } from '../../../runtime/chat/search.ts';
import { familyOf } from '../../../runtime/history.ts';
import type { Store } from '../../../store/store-types.ts';
import type { Actor } from '../../../protocol/questions.ts';
import { deleteChats } from '../../../runtime/deletion.ts';
import { PaddockError } from '../../../base/errors.ts';
import type { Image } from '../../../protocol/calls.ts';
import type { Submission } from '../../../protocol/chat.ts';
import type { LiveChat, Sender } from '../../../runtime/chat/live-chat.ts';
import { type Waiting, asTyped } from '../../../runtime/chat/queue.ts';
import { sentRequest } from '../../../runtime/chat/sent.ts';
import { attachmentsIn } from '../../../runtime/mentions.ts';
import { modelSettingsFor } from '../../../runtime/model-choice.ts';
import { TooManyRequests } from '../access/throttle.ts';
import { actorOf, authorOf, checkAnswer, checkMode, forbidden, maySee } from '../access/user.ts';

import { Feed } from '../feed.ts';
import type { Call, Handlers } from './handler-types.ts';

const MAX_READERS = 32;
const PROCESS_OUTPUT_BYTES = 24_000;

type InChat = Call<'POST /chats/{chat}/stop'>;

function senderOf({ cockpit, user, chat }: Omit<InChat, 'input'>): Sender {
  const check = ({ gate, chosen }: LiveChat): void => {
    const current = cockpit.signIns.current(user);
    if (!current || !maySee(current, chat)) {
      throw new PaddockError('forbidden', 'the account has lost its access to this chat');
    }
    // The chat may have been opened while this account was still an owner.
    if (chosen.mode) checkMode(current, chosen.mode);
    if (current.role === 'member' && gate?.confinement.tier === 'off') throw forbidden('work with the sandbox off');
  };
  return { actor: actorOf(user), check };
}

async function submit(call: Omit<InChat, 'input'>, submission: Submission): Promise<Record<string, never>> {
  const id = submission.id ?? call.http.req.header('idempotency-key');
  await call.cockpit.live(call.chat).submit({ ...submission, id }, senderOf(call));
  return {};
}

async function sendMessage(call: Call<'POST /chats/{chat}/messages'>): Promise<Record<string, never>> {
  const { cockpit, chat, user, input, http } = call;
  const live = cockpit.live(chat);
  const author = authorOf(user, http);
  const grant = /^\/allow(?:\s(.*))?$/s.exec(input.text.trim());
  if (!grant) {
    const attachments = attachmentsIn(input.text, live.settings.scope, author);
    return submit(call, { ...input, kind: kindOf(input.text), attachments });
  }
  if (author !== 'owner') throw forbidden('grant a path or a host, by typing it in the cockpit');
  live.allow(grant[1] ?? '', actorOf(user));
  return {};
}

/** `/compact` is no prompt, and words after it would be lost in silence. */
function kindOf(text: string): Submission['kind'] {
  if (!/^\/compact(\s|$)/.test(text.trim())) return 'prompt';
  if (text.trim() === '/compact') return 'compact';
  throw new PaddockError('invalid_input', '/compact takes no words', {
    hint: 'say what to keep in a message first, and then send /compact alone',
  });
}

function returned({ kind, shown, images = [] }: Waiting): { text: string; images: readonly Image[] } {
  return { text: asTyped(kind, shown), images };
}

function hide(store: Store, id: string, actor: Actor): void {
  store.batch(() => {
    for (const each of familyOf(store, id)) {
      const writer = store.chats.open(each);
      writer.update({ isHidden: true });
      writer.release();
    }
    store.timeline.append(actor, { kind: 'note', text: 'deleted this chat from their own view' }, id);
  });
}

export const chatHandlers = {
  'GET /chats': ({ cockpit, user, input: { search } }) =>
    search === undefined ? cockpit.chats(user) : searchChats(cockpit.store, cockpit.chats(user), search),

  'POST /chats/{chat}/fork': ({ cockpit, user, chat }) =>
    cockpit.chat(user, cockpit.live(chat).checkout.fork(chat.id, actorOf(user))),

  'GET /chats/{chat}/secrets': ({ cockpit, chat }) => secretsOfChat(cockpit.store, chat.id),

  'POST /chats'({ cockpit, user, input }) {
    const writer = cockpit.store.chats.create({
      workspace: cockpit.enter(user, input.workspace).workspace,
      owner: user.id,
    });
    writer.release();
    return cockpit.chat(user, writer.id);
  },

  async 'DELETE /chats/{chat}'({ cockpit, user, chat }) {
    await cockpit.inUse(chat)?.close();
    // Deleting destroys the key of its part of the timeline, and nobody may erase their own trail.
    if (user.role === 'member') {
      hide(cockpit.store, chat.id, actorOf(user));
      return {};
    }
    await deleteChats(cockpit.store, cockpit.home.settings.last.scope.folders, (remove) =>
      remove(chat.id, actorOf(user)),
    );
    return {};
  },

  'GET /chats/{chat}/events'({ cockpit, chat, currentUser, http }) {
    const live = cockpit.live(chat);
    if (live.readers >= MAX_READERS) throw new TooManyRequests('readers of this chat', 5);
    const isAllowed = (): boolean => {
      const user = currentUser();
      return user !== undefined && maySee(user, chat);
    };
    const feed = new Feed({ isAllowed, onClose: () => unsubscribe() });
    const unsubscribe = live.subscribe({ onFrame: (frame) => feed.push(frame), onClose: () => feed.close() });
    http.req.raw.signal.addEventListener('abort', () => feed.close());
    return new Response(feed.body, { headers: { 'content-type': 'text/event-stream' } });
  },

  'POST /chats/{chat}/messages': sendMessage,
  'POST /chats/{chat}/commands': (call) =>
    submit(call, { kind: 'command', text: call.input.command, id: call.input.id }),
  'POST /chats/{chat}/compact': (call) => submit(call, { kind: 'compact', text: '/compact' }),

  async 'POST /chats/{chat}/queue'(call) {
    await call.cockpit.live(call.chat).proceed(senderOf(call));
    return {};
  },

  'DELETE /chats/{chat}/queue/{id}': ({ cockpit, chat, id }) => ({
    messages: cockpit.live(chat).takeBack(id).map(returned),
  }),

  async 'POST /chats/{chat}/stop'({ cockpit, chat }) {
    const live = cockpit.live(chat);
    await live.stop();
    const messages = live
      .takeBack()
      .filter(({ kind }) => kind !== 'compact')
      .map(returned);
    return { unsent: messages.map(({ text }) => text), messages };
  },

  'POST /chats/{chat}/questions/{id}'({ cockpit, user, chat, id, input }) {
    cockpit.live(chat).answer(id, input, actorOf(user), (question) => checkAnswer(user, question, input));
    return {};
  },

  'PUT /chats/{chat}/mode'({ cockpit, user, chat, input: { mode } }) {
    checkMode(user, mode);
    if (mode === 'bypass' && cockpit.isMembers(chat)) {
      throw new PaddockError('forbidden', "a member's chat is never in bypass mode", { hint: 'answer its questions' });
    }
    cockpit.live(chat).setMode(mode);
    return {};
  },

  async 'PUT /chats/{chat}/model'({ cockpit, chat, input }) {
    const live = cockpit.live(chat);
    await live.setModel(modelSettingsFor(live.settings.model, input));
    return {};
  },

  async 'POST /chats/{chat}/release'({ cockpit, chat }) {
    await cockpit.inUse(chat)?.release();
    return {};
  },

  'GET /chats/{chat}/sent': ({ cockpit, chat, input }) =>
    sentRequest([...cockpit.store.chats.entries(chat.id)], input.step),

  'GET /chats/{chat}/processes': ({ cockpit, chat }) =>
    (cockpit.inUse(chat)?.processes ?? []).map(({ id, command, running, status, output }) => ({
      id,
      command,
      running,
      status,
      output: output(PROCESS_OUTPUT_BYTES),
    })),

  async 'DELETE /chats/{chat}/processes/{id}'({ cockpit, user, chat, id }) {
    const found = cockpit.inUse(chat)?.processes.find((process) => process.id === id);
    if (!found) throw new PaddockError('not_found', 'this chat has no such process');
    await found.stop(actorOf(user));
    return {};
  },

  'POST /chats/{chat}/servers': async ({ cockpit, user, chat, input }) => ({
    url: await cockpit.live(chat).openServer(input.port, actorOf(user)),
  }),
} satisfies Partial<Handlers>;
