import { toolDefinition } from '../../../agent/prompt.ts';
import type { Session } from '../../../agent/session.ts';
import { PaddockError } from '../../../base/errors.ts';
import { sentRequest } from '../../../runtime/sent.ts';
import type { ChatSummary } from '../../../store/store-types.ts';
import { statusOf } from '../../../tools/command-result.ts';
import { BUILT_IN_TOOLS } from '../../../tools/index.ts';
import { TooManyRequests } from '../access/throttle.ts';
import { type User, actorOf, checkAnswer, checkMode, forbidden, maySee } from '../access/user.ts';
import { Feed } from '../chat/feed.ts';
import type { Task } from '../chat/room.ts';
import type { Cockpit } from '../cockpit.ts';
import type { Handlers } from './handler-types.ts';

const MAX_READERS = 32;
const PROCESS_OUTPUT_BYTES = 24_000;

async function submit({ cockpit, user, chat }: { cockpit: Cockpit; user: User; chat: ChatSummary }, task: Task) {
  const check = ({ gate }: Session): void => {
    const current = cockpit.signIns.current(user);
    if (!current || !maySee(current, chat)) {
      throw new PaddockError('forbidden', 'the account has lost its access to this chat');
    }
    // The session may have been opened while this account was still an owner.
    checkMode(current, gate.mode);
    if (current.role === 'member' && gate.parts.sandbox.tier === 'off') throw forbidden('work with the sandbox off');
  };
  await cockpit.room(chat).submit(task, { id: user.id, actor: actorOf(user), check });
  return {};
}

export const chatHandlers = {
  'GET /chats': ({ cockpit, user }) => cockpit.chats(user),

  'POST /chats'({ cockpit, user, input }) {
    const writer = cockpit.store.chats.create({ workspace: cockpit.workspace(user, input.workspace), owner: user.id });
    writer.release();
    return cockpit.chat(user, writer.id);
  },

  async 'DELETE /chats/{chat}'({ cockpit, user, chat }) {
    const room = cockpit.rooms.get(chat.id);
    if (room) await cockpit.closeRoom(room);
    cockpit.store.chats.delete(chat.id, actorOf(user));
    return {};
  },

  'GET /chats/{chat}/events'({ cockpit, chat, currentUser, http }) {
    const room = cockpit.room(chat);
    if (room.feeds.size >= MAX_READERS) throw new TooManyRequests('readers of this chat', 5000);
    const isAllowed = (): boolean => {
      const user = currentUser();
      return user !== undefined && maySee(user, chat);
    };
    const feed: Feed = new Feed({ isAllowed, onClose: () => room.feeds.delete(feed) });
    http.req.raw.signal.addEventListener('abort', () => feed.close());
    room.watch(feed);
    return new Response(feed.body, { headers: { 'content-type': 'text/event-stream' } });
  },

  'POST /chats/{chat}/messages': (call) => submit(call, { kind: 'prompt', images: [], ...call.input }),
  'POST /chats/{chat}/commands': (call) => submit(call, { kind: 'command', text: call.input.command }),
  'POST /chats/{chat}/compact': (call) => submit(call, { kind: 'compact', text: '/compact' }),

  'DELETE /chats/{chat}/queue/{id}'({ cockpit, chat, id }) {
    cockpit.room(chat).unqueue(id);
    return {};
  },

  'POST /chats/{chat}/stop': async ({ cockpit, chat }) => ({ unsent: await cockpit.room(chat).stop() }),

  'POST /chats/{chat}/questions/{id}'({ cockpit, user, chat, id, input }) {
    const { question, settle } = cockpit.room(chat).desk.require(id);
    checkAnswer(user, question, input);
    // The gate records the answer under whoever began the turn.
    if (chat.owner !== user.id) {
      const text = `answered ${input.choice} in a chat that another started`;
      cockpit.store.timeline.append(actorOf(user), { kind: 'note', text }, chat.id);
    }
    settle(input);
    return {};
  },

  'PUT /chats/{chat}/mode'({ cockpit, user, chat, input: { mode } }) {
    checkMode(user, mode);
    if (mode === 'bypass' && cockpit.isMembers(chat)) {
      throw new PaddockError('forbidden', "a member's chat is never in bypass mode", { hint: 'answer its questions' });
    }
    cockpit.room(chat).setMode(mode);
    return {};
  },

  async 'PUT /chats/{chat}/model'({ cockpit, chat, input }) {
    await cockpit.room(chat).setModel(input);
    return {};
  },

  async 'POST /chats/{chat}/release'({ cockpit, chat }) {
    await cockpit.rooms.get(chat.id)?.release();
    return {};
  },

  'GET /chats/{chat}/sent'({ cockpit, chat, input }) {
    const tools = cockpit.rooms.get(chat.id)?.session?.gate.tools ?? BUILT_IN_TOOLS;
    return { ...sentRequest([...cockpit.store.chats.entries(chat.id)], input.step), tools: tools.map(toolDefinition) };
  },

  'GET /chats/{chat}/processes'({ cockpit, chat }) {
    const parts = cockpit.rooms.get(chat.id)?.session?.gate.parts;
    if (!parts) return [];
    return [...parts.processes.background].map(([id, job]) => ({
      id,
      command: parts.redactor.text(job.command),
      running: !job.ending,
      status: job.ending ? statusOf(job) : 'running',
      output: job.peek(PROCESS_OUTPUT_BYTES).text,
    }));
  },

  async 'DELETE /chats/{chat}/processes/{id}'({ cockpit, user, chat, id }) {
    const job = cockpit.rooms.get(chat.id)?.session?.gate.parts.processes.background.get(id);
    if (!job) throw new PaddockError('not_found', 'this chat has no such process');
    cockpit.store.timeline.append(actorOf(user), { kind: 'note', text: `stopped process ${id}` }, chat.id);
    await job.stop();
    return {};
  },
} satisfies Partial<Handlers>;
