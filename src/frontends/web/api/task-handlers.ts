import { taskReceipt } from '../../../runtime/receipts/index.ts';
import { requireVersion, shownReceipt } from './review.ts';
import { type User, actorOf, authorOf, checkAnswer, checkMode, forbidden, maySee } from '../access/user.ts';
import { PaddockError } from '../../../base/errors.ts';
import type { Handlers } from './handler-types.ts';
import { versionOf } from '../../../protocol/tasks.ts';
const MAX_CLOSED_LISTED = 50;
const MAX_IDS_KEPT = 1000;

/** By the sender's own name for a request, so that one that is sent twice is done once. */
const done = new Map<string, Promise<unknown>>();

function once<T>({ id: sender }: User, id: string | undefined, work: () => Promise<T>): Promise<T> {
  if (id === undefined) return work();
  const key = `${sender} ${id}`;
  const result = (done.get(key) as Promise<T> | undefined) ?? work();
  done.set(key, result);
  result.catch(() => done.delete(key));
  if (done.size > MAX_IDS_KEPT) done.delete(done.keys().next().value ?? '');
  return result;
}

export const taskHandlers = {
  'GET /tasks'({ cockpit, user }) {
    const all = cockpit.tasks
      .list({ withClosed: true })
      .filter((task) => maySee(user, task))
      .reverse();
    return [...all.filter(({ copy }) => copy), ...all.filter(({ copy }) => !copy).slice(0, MAX_CLOSED_LISTED)];
  },

  'POST /tasks'({ cockpit, user, http, input: { workspace, text, until, mode, id } }) {
    if (mode) checkMode(user, mode);
    const checkout = cockpit.enter(user, workspace);
    const request = {
      text,
      actor: actorOf(user),
      author: authorOf(user, http),
      limits: { until },
      flags: mode && { mode },
      owner: user.id,
      isConfined: user.role === 'member',
    };
    return once(user, id, () => cockpit.tasks.start(checkout, request));
  },

  'GET /tasks/{task}': ({ task }) => task,
  'GET /tasks/{task}/events': ({ cockpit, task, input }) => cockpit.tasks.events(task.id, input.from),
  'GET /tasks/{task}/diff': ({ cockpit, task }) => cockpit.tasks.diff(task.id),
  'GET /tasks/{task}/receipt': async ({ cockpit: { store, tasks }, task }) =>
    shownReceipt(await taskReceipt(store, tasks, task.id), store),

  'POST /tasks/{task}/messages': ({ cockpit, user, task, http, input: { text, id } }) =>
    once(user, id, async () =>
      cockpit.tasks.reply(task.id, { text, actor: actorOf(user), author: authorOf(user, http) }),
    ),

  'POST /tasks/{task}/stop': ({ cockpit, user, task }) => cockpit.tasks.stop(task.id, actorOf(user)),
  'POST /tasks/{task}/update': async ({ cockpit, user, task }) =>
    (await cockpit.tasks.update(task.id, actorOf(user))) ?? task,

  'POST /tasks/{task}/accept'({ cockpit, user, task, input }) {
    if (input.allowProtected && user.role === 'member') throw forbidden('accept a change to a protected file');
    return cockpit.tasks.accept(task.id, actorOf(user), input);
  },

  'POST /tasks/{task}/discard'({ cockpit, user, task, input }) {
    requireVersion(input.version, versionOf(task), 'the task');
    return cockpit.tasks.discard(task.id, actorOf(user));
  },

  'GET /inbox': ({ cockpit: { tasks }, user }) => tasks.questions().filter(({ task }) => maySee(user, tasks.get(task))),

  'POST /inbox/{id}'({ cockpit: { tasks }, user, id, input }) {
    const item = tasks.questions().find((each) => each.id === id && maySee(user, tasks.get(each.task)));
    if (!item) {
      throw new PaddockError('stale', 'that question is no longer open', {
        hint: 'it was answered, or its task is closed',
      });
    }
    if (input.choice !== 'deny' && input.choice !== 'answer') {
      checkAnswer(user, item, { choice: input.choice === 'allow' ? 'chat' : input.choice });
    }
    return tasks.answer(item.id, input, actorOf(user));
  },
} satisfies Partial<Handlers>;
