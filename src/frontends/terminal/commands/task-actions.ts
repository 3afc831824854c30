import { isClosed } from '../../../protocol/tasks.ts';
import { shorten } from '../../../base/wording.ts';
import { remark, section, warning } from '../render/items.ts';
import { oneLine } from '../../../base/terminal-text.ts';
import { diffRows } from '../render/diff.ts';
import { describeQuestion, replyTo } from '../approval.ts';
import { TextField } from '../ui/text-field.ts';
import { Tasks } from '../../../runtime/tasks/index.ts';
import { Printer } from '../printer.ts';
import { Pager } from '../ui/pager.ts';
import { type InboxAnswer, type TaskSummary, isActive } from '../../../protocol/tasks.ts';
import type { FileDiff } from '../../../undo/history-types.ts';
import { type Choice, Menu } from '../ui/menu.ts';
import { Chat } from '../chat.ts';
import type { Block } from '../ui/layout.ts';

interface Target {
  readonly chat: Chat;
  readonly tasks: Tasks;
  readonly id: string;
  readonly signal: AbortSignal;
}

interface TaskAction {
  readonly label: string;
  readonly fits?: (task: TaskSummary) => boolean;
  readonly run: (target: Target) => Promise<void>;
}

const isAtRest = (task: TaskSummary): boolean => !isActive(task) && !isClosed(task);

export const ACTIONS: readonly TaskAction[] = [
  { label: 'Answer its questions', fits: ({ questions }) => questions > 0, run: answer },
  { label: 'Follow it', run: follow },
  { label: 'Show its changes', run: showChanges },
  { label: 'Send it a message', fits: (task) => !isClosed(task), run: reply },
  {
    label: 'Stop it',
    fits: isActive,
    run: async ({ chat, tasks, id }) => tell(chat, await tasks.stop(id, chat.actor)),
  },
  { label: 'Accept it', fits: isAtRest, run: accept },
  { label: 'Discard it', run: discard },
];

function tell(chat: Chat, { id, state }: TaskSummary): void {
  chat.printer.say(remark(`Task ${id} is ${state}.`));
}

function confirmed({ chat, signal }: Target, question: string, yes: string): Promise<boolean | undefined> {
  return chat.stage.show(
    new Menu(question, [
      { label: 'Cancel', value: false },
      { label: yes, value: true },
    ]),
    signal,
  );
}

async function answer({ chat, tasks, id, signal }: Target): Promise<void> {
  for (const item of tasks.questions().filter(({ task }) => task === id)) {
    chat.printer.say((width) => describeQuestion({ ...item, saves: item.grants }, width));
    if (item.subject.kind === 'question') {
      const given = await replyTo(item, signal, chat.stage);
      if (given?.choice !== 'reply') return;
      tell(chat, tasks.answer(item.id, { choice: 'answer', text: given.message }, chat.actor));
      continue;
    }
    const grants = item.grants.join(', ');
    const choices: Choice<InboxAnswer['choice']>[] = [
      { label: grants ? 'Yes, for this task' : 'Yes, once', detail: grants, value: 'allow' },
      ...(grants ? [{ label: 'Yes, always', detail: `saves ${grants}`, value: 'always' } as const] : []),
      { label: 'No', detail: 'with a word to the model', value: 'deny' },
    ];
    const choice = await chat.stage.show(new Menu('Allow it?', choices, { needsEnter: true }), signal);
    const text =
      choice === 'deny'
        ? await chat.stage.show(new TextField('What should the model do?', { help: 'enter sends it' }), signal)
        : '';
    if (choice === undefined || text === undefined) return;
    tell(chat, tasks.answer(item.id, { choice, text }, chat.actor));
  }
}

async function follow({ chat, tasks, id, signal }: Target): Promise<void> {
  const printer = new Printer(chat.stage);
  chat.work.describe(`Following task ${id}`);
  try {
    for await (const event of tasks.follow(id, signal)) {
      printer.apply(event);
      printer.settle();
    }
  } finally {
    printer.finish();
  }
  tell(chat, tasks.get(id));
}

async function showChanges({ chat, tasks, id, signal }: Target): Promise<void> {
  const { files } = await tasks.diff(id);
  if (files.length === 0) return chat.printer.say(remark('The task has changed nothing.'));
  await chat.stage.show(new Pager(`Task ${id}`, files.map(fileBlock), 'top'), signal);
}

function fileBlock({ path, kind, patch }: FileDiff): Block {
  return patch ? (width) => diffRows(patch, width, { headers: true }).flat() : remark(`Also ${kind}: ${path}`);
}

async function reply({ chat, tasks, id, signal }: Target): Promise<void> {
  const text = await chat.stage.show(new TextField(`A message for task ${id}`, { help: 'enter sends it' }), signal);
  if (text) tell(chat, tasks.reply(id, { text, actor: chat.actor, author: 'owner' }));
}

async function accept(target: Target): Promise<void> {
  const { chat, tasks, id } = target;
  const preview = await tasks.accept(id, chat.actor, { dryRun: true });
  if (preview.outcome === 'conflict') {
    chat.printer.say(
      section(
        'Conflicts',
        preview.conflicts.map(({ path, reason }) => [oneLine(path), reason]),
      ),
    );
    if (await confirmed(target, 'Bring your newer work into the task?', 'Yes, and have the model resolve it')) {
      tell(chat, (await tasks.update(id, chat.actor)) ?? tasks.get(id));
    }
    return;
  }
  chat.printer.say(
    section(
      `Task ${id}`,
      preview.changes.map(({ kind, path }) => [kind, oneLine(path)]),
    ),
  );
  const guarded = (await tasks.diff(id)).files.filter(({ path }) => preview.protectedPaths.includes(path));
  if (guarded.length > 0) chat.printer.say(warning('Programs outside the sandbox obey these files:'));
  for (const file of guarded) chat.printer.say(fileBlock(file));
  if (!(await confirmed(target, 'Make these changes in your folder?', 'Accept'))) return;
  const report = await chat.live.restore(() =>
    tasks.accept(id, chat.actor, { plan: preview.plan, allowProtected: true }),
  );
  if (report.outcome !== 'accepted') {
    return chat.printer.say(warning('The files changed meanwhile, so nothing was touched.'));
  }
  chat.printer.say(remark(`Task ${id} is accepted. /undo reverts it.`));
  for (const command of report.installs) chat.printer.say(warning(`Its dependencies changed. Run: ${command}`));
  if (report.left.length > 0) {
    chat.printer.say(warning(`Its copy is kept, since it holds ${shorten(report.left.join(', '))}.`));
  }
}

async function discard(target: Target): Promise<void> {
  const { chat, tasks, id } = target;
  if (await confirmed(target, 'Remove its copy, with all its work?', 'Discard')) {
    tell(chat, await tasks.discard(id, chat.actor));
  }
}
