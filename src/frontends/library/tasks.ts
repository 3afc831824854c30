import { refusalOf } from '../views/tasks.ts';
import { promisedPart, turnArguments } from './run-turn.ts';
import { checkArguments, commonOptions, settingsOf } from './options.ts';
import { Tasks } from '../../runtime/tasks/index.ts';
import type { TaskSummary } from '../../protocol/tasks.ts';
import { Runtime } from '../../runtime/index.ts';
import type { Actor } from '../../protocol/questions.ts';
import * as z from 'zod';
import type * as Api from './api.d.ts';

const taskOptions = commonOptions.pick({ env: true, signal: true });
const acceptOptions = taskOptions.extend({
  branch: z.string().min(1).optional(),
  allowProtected: z.boolean().optional(),
});
const answerSchema = z.union([z.strictObject({ allow: z.boolean() }), z.strictObject({ text: z.string().min(1) })]);

interface Opened {
  readonly all: Tasks;
  readonly actor: Actor;
  readonly runtime: Runtime;
}

async function open(id: string, options: Api.TaskOptions, schema: z.ZodType = taskOptions): Promise<Opened> {
  checkArguments('tasks', z.object({ id: z.string(), options: schema }), { id, options });
  const [runtimes, { Tasks }, { localActor }] = await Promise.all([
    import('../../runtime/index.ts'),
    import('../../runtime/tasks/index.ts'),
    import('../../runtime/history.ts'),
  ]);
  const runtime = new runtimes.Runtime(options.env);
  return { all: new Tasks(runtime.store, options.env), actor: localActor('library'), runtime };
}

async function using<T>(opening: Promise<Opened>, use: (opened: Opened) => T | Promise<T>): Promise<T> {
  const opened = await opening;
  try {
    return await use(opened);
  } finally {
    await opened.runtime.close();
  }
}

function promised({ id, state, title, workspace, outcome }: TaskSummary): Api.Task {
  return { id, state, title, workspace, outcome };
}

export const tasks: typeof Api.tasks = {
  async start(text, options = {}) {
    checkArguments('tasks.start', turnArguments, { prompt: text, options });
    const { until, maxSteps, maxSeconds, tokenBudget, env } = options;
    return using(open('', { env }), async ({ all, actor, runtime }) => {
      const request = { text, actor, author: 'other', limits: { until, maxSteps, maxSeconds, tokenBudget } } as const;
      return promised((await all.start(runtime.checkout(settingsOf(options)), request)).task);
    });
  },
  list: (options = {}) => using(open('', options), ({ all }) => all.list({ withClosed: true }).map(promised)),
  wait: (id, options = {}) => using(open(id, options), ({ all }) => all.wait(id, options.signal).then(promised)),
  async *follow(id, options = {}) {
    const { all, runtime } = await open(id, options);
    try {
      for await (const frame of all.follow(id, options.signal)) {
        const event = promisedPart(frame);
        if (event) yield event;
      }
    } finally {
      await runtime.close();
    }
  },
  reply: (id, text, options = {}) =>
    using(open(id, options), ({ all, actor }) => {
      checkArguments('tasks.reply', z.string(), text);
      return promised(all.reply(id, { text, actor, author: 'other' }));
    }),
  stop: (id, options = {}) => using(open(id, options), ({ all, actor }) => all.stop(id, actor).then(promised)),
  diff: (id, options = {}) =>
    using(open(id, options), async ({ all }) => (await all.diff(id)).files.map(({ patch }) => patch).join('')),
  accept: (id, options = {}) =>
    using(open(id, options, acceptOptions), async ({ all, actor }) => {
      const report = await all.accept(id, actor, { branch: options.branch, allowProtected: options.allowProtected });
      if (report.outcome !== 'accepted') throw refusalOf(report, id);
      return promised(all.get(id));
    }),
  discard: (id, options = {}) => using(open(id, options), ({ all, actor }) => all.discard(id, actor).then(promised)),
  questions: (options = {}) =>
    using(open('', options), ({ all }) =>
      all.questions().map(({ id, task, tool, subject, reasons, grants }) => ({
        id,
        task,
        tool,
        subject: subject.text,
        reasons,
        grants,
      })),
    ),
  answer: (id, answer, options = {}) =>
    using(open(id, options), ({ all, actor }) => {
      checkArguments('tasks.answer', answerSchema, answer);
      return promised(
        all.answer(
          id,
          'text' in answer ? { choice: 'answer', text: answer.text } : { choice: answer.allow ? 'allow' : 'deny' },
          actor,
        ),
      );
    }),
};
