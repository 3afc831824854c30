// The operations on tasks and their inbox. A path with `{task}` needs the right to see that task.
import * as z from 'zod';
import * as schemas from './schemas.ts';

const { list, name, words } = schemas;
const none = z.strictObject({});

const task = z.object({
  id: z.string(),
  state: z.enum(['queued', 'working', 'asking', 'done', 'failed', 'stopped', 'accepted', 'discarded']),
  title: z.string(),
  workspace: z.string(),
  chat: z.string(),
  owner: z.string().optional(),
  createdAt: z.iso.datetime(),
  check: z.object({ command: z.string(), passed: z.boolean().optional() }).optional(),
  change: z.object({ files: z.int(), added: z.int(), removed: z.int() }).optional(),
  spent: z.object({ inputTokens: z.number(), outputTokens: z.number(), dollars: z.number().optional() }),
  outcome: z.string().optional(),
  questions: z.int(),
  copy: z.object({ path: z.string(), bytes: z.number() }).optional(),
});

const question = z.object({
  id: z.string(),
  task: z.string(),
  askedAt: z.iso.datetime(),
  tool: z.string(),
  subject: z.object({ kind: z.enum(['command', 'diff', 'input', 'question']), text: z.string() }),
  options: words.optional(),
  reasons: words,
  flags: list(schemas.flag),
  widens: z.boolean().describe('Only an owner can allow it'),
  grants: words.describe('What `allow` gives the task'),
});

const acceptance = z.object({
  outcome: z.enum(['accepted', 'conflict', 'protected', 'changed']),
  plan: z.string(),
  changes: list(schemas.change),
  merged: words,
  conflicts: list(z.object({ path: z.string(), reason: z.string() })),
  protectedPaths: words,
  left: words.describe('Work that stays in the copy'),
  installs: words,
  branch: z.string().optional(),
});

const answerText = z.string().max(20_000);

export const TASK_CONTRACT = {
  'GET /tasks': { summary: 'List tasks, the latest first', access: 'member', input: none, output: list(task) },
  'POST /tasks': {
    summary: 'Start a task',
    access: 'member',
    status: 201,
    isLarge: true,
    input: schemas.inWorkspace.extend({
      text: schemas.typedText,
      until: name.optional(),
      mode: schemas.mode.optional(),
      id: schemas.messageId,
    }),
    output: z.object({ task, notes: words }),
  },
  'GET /tasks/{task}': { summary: 'How a task stands', access: 'member', input: none, output: task },
  'GET /tasks/{task}/events': {
    summary: 'What a task has done since the `next` of an earlier answer',
    access: 'member',
    input: z.strictObject({ from: z.coerce.number().int().min(0).optional() }),
    output: z.object({ events: list(z.object({ type: z.string() })), next: z.int() }),
  },
  'GET /tasks/{task}/diff': { summary: "A task's changes", access: 'member', input: none, output: schemas.turnDiff },
  'GET /tasks/{task}/receipt': { summary: "A task's receipt", access: 'member', input: none, output: schemas.receipt },
  'POST /tasks/{task}/messages': {
    summary: 'Give a task a message, which also sets it going',
    access: 'member',
    status: 202,
    isLarge: true,
    input: z.strictObject({ text: schemas.typedText, id: schemas.messageId }),
    output: task,
  },
  'POST /tasks/{task}/stop': { summary: 'Stop a task', access: 'member', input: none, output: task },
  'POST /tasks/{task}/update': {
    summary: "Bring the workspace's newer work into a task",
    access: 'member',
    input: none,
    output: task,
  },
  'POST /tasks/{task}/accept': {
    summary: 'Merge a task into its workspace, or make a branch of it',
    access: 'member',
    input: schemas.restoreOptions
      .omit({ force: true })
      .extend({ branch: name.optional(), allowProtected: z.boolean().optional() }),
    output: acceptance,
  },
  'POST /tasks/{task}/discard': {
    summary: "Remove a task's copy",
    access: 'member',
    input: z.strictObject({ version: schemas.version }),
    output: task,
  },
  'GET /inbox': { summary: 'The open questions of the tasks', access: 'member', input: none, output: list(question) },
  'POST /inbox/{id}': {
    summary: 'Answer a question',
    access: 'member',
    input: z.discriminatedUnion('choice', [
      z.strictObject({ choice: z.enum(['once', 'allow', 'always']) }),
      z.strictObject({ choice: z.literal('deny'), text: answerText.optional() }),
      z.strictObject({ choice: z.literal('answer'), text: answerText.min(1) }),
    ]),
    output: task,
  },
} as const;
