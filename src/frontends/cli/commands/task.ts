import { localActor } from '../../../runtime/history.ts';
import { workspaceOption } from '../workspace-option.ts';
import { withTasks } from '../tasks/session.ts';
import { withCheckout } from '../../../runtime/index.ts';
import { shorten } from '../../../base/wording.ts';
import { resolveSettings } from '../access-options.ts';
import { promptOf } from '../prompt.ts';
import { printDiff } from '../undo/print-diff.ts';
import { oneLine } from '../../../base/terminal-text.ts';
import { nextStepFor } from '../../views/tasks.ts';
import { interruptSignal } from '../interrupt.ts';
import { inform, print, printJson } from '../output.ts';
import { describeTask, taskTable } from '../tasks/describe.ts';
import { checkAccess, resolveWorkspace } from '../../../runtime/settings.ts';
import { Tasks } from '../../../runtime/tasks/index.ts';
import type { TaskSummary } from '../../../protocol/tasks.ts';
import { Progress } from '../progress.ts';
import { EXIT } from '../../../base/errors.ts';
import { type ChatOptions, addTurnOptions, limitsOf } from '../chat-options.ts';
import { type AcceptFlags, acceptTask } from '../tasks/accept.ts';
import type { Command } from 'commander';

interface Options {
  readonly workspace?: string;
  readonly json?: boolean;
}

export function define(command: Command): void {
  const start = command.command('start').description('Start a task in a copy of the workspace, and return at once');
  addTurnOptions(start)
    .argument('[prompt...]', 'what to do; read from standard input when absent')
    .option('--json', 'print JSON')
    .action(startTask);
  const add = (usage: string, summary: string, isDefault = false): Command =>
    command
      .command(usage, { isDefault })
      .description(summary)
      .addOption(workspaceOption())
      .option('--json', 'print JSON');
  add('list', 'List the tasks of every workspace, or with -C of one (the default)', true)
    .option('--all', 'with the accepted and discarded ones')
    .action(list);
  add('show <id>', 'Tell how a task stands').action((id: string, options: Options) =>
    withTasks((tasks) => show(tasks.get(id), options)),
  );
  add('wait <id>', 'Wait until it no longer works; exits 0 only if it is done').action(wait);
  add('follow <id>', 'Show what it has done, and then what it does').action(follow);
  add('reply <id> [text...]', 'Give it another message, which also sets it going again').action(reply);
  add('stop <id>', 'Stop it; its work so far stays').action((id: string, options: Options) =>
    withTasks(async (tasks) => show(await tasks.stop(id, localActor()), options)),
  );
  add('diff <id>', 'Show what it has changed').action(diff);
  add('accept <id>', 'Merge its changes into the workspace')
    .option('--branch <name>', 'make a git branch of them, and leave the files alone')
    .option('--allow-protected', 'take its changes to protected files without a question')
    .option('--dry-run', 'only say what would happen')
    .option('--no-undo', 'take no checkpoint')
    .action((id: string, options: AcceptFlags) => withTasks((tasks) => acceptTask(tasks, id, options)));
  add('update <id>', 'Bring your newer work into it, and have the model resolve any conflict').action(update);
  add('discard <id>', 'Remove its copy, with all its work').action(discard);
  command
    .command('work <id>', { hidden: true })
    .action(async (id: string) => (await import('../../../runtime/tasks/worker.ts')).workOn(id, interruptSignal()));
}

async function startTask(words: readonly string[], options: ChatOptions & Options): Promise<void> {
  const settings = resolveSettings(options);
  const prompt = await promptOf(words);
  await checkAccess(settings.last.rules, settings.last.scope.grants.hosts);
  const request = { ...prompt, actor: localActor(), limits: limitsOf(options) };
  const { task, notes } = await withCheckout(settings, (checkout) =>
    new Tasks(checkout.store).start(checkout, request),
  );
  for (const note of notes) inform(`! ${oneLine(note)}`);
  if (options.json) return printJson({ id: task.id });
  print(task.id);
  inform(`The task goes on without this terminal. Watch it with \`paddock task follow ${task.id}\`.`);
}

async function list({ workspace, json, all }: Options & { readonly all?: boolean }): Promise<void> {
  const only = workspace && resolveWorkspace(workspace);
  const tasks = (await withTasks((each) => each.list({ withClosed: all || json }))).filter(
    (task) => !only || task.workspace === only,
  );
  if (json) return printJson(tasks);
  if (tasks.length === 0) return inform('There is no open task. Start one with `paddock task start "…"`.');
  for (const line of taskTable(tasks, resolveWorkspace(workspace))) print(line);
}

function show(task: TaskSummary, { json }: Options): void {
  if (json) printJson(task);
  else print(describeTask(task));
}

async function wait(id: string, options: Options): Promise<void> {
  const task = await withTasks((tasks) => tasks.wait(id));
  show(task, options);
  process.exitCode = task.state === 'done' ? EXIT.done : EXIT.failed;
}

function follow(id: string, options: Options): Promise<void> {
  return withTasks(async (tasks) => {
    const progress = new Progress({ isInPlace: false });
    for await (const event of tasks.follow(id)) {
      if (options.json) printJson(event);
      else if (event.type === 'prompt') inform(`> ${shorten(event.text, 400)}`);
      else if (event.type !== 'rewind') progress.show(event);
    }
    const task = tasks.get(id);
    if (!options.json) inform([`Task ${task.id} is ${task.state}.`, nextStepFor(task) ?? ''].join(' '));
  });
}

async function reply(id: string, words: readonly string[], { json }: Options): Promise<void> {
  const message = { ...(await promptOf(words)), actor: localActor() };
  const task = await withTasks((tasks) => tasks.reply(id, message));
  if (json) printJson(task);
  else inform(`Task ${task.id} is ${task.state}.`);
}

async function diff(id: string, { json }: Options): Promise<void> {
  const changes = await withTasks((tasks) => tasks.diff(id));
  if (json) printJson(changes);
  else if (changes.files.length === 0) inform('The task has changed nothing.');
  else printDiff(changes);
}

async function update(id: string, { json }: Options): Promise<void> {
  const task = await withTasks((tasks) => tasks.update(id, localActor()));
  if (json) printJson(task ?? null);
  else if (task) {
    inform(
      `Your newer work is in its copy, and the task is ${task.state}. \`paddock task wait ${task.id}\` waits for it.`,
    );
  } else inform('The task has all your work already.');
}

async function discard(id: string, { json }: Options): Promise<void> {
  const task = await withTasks((tasks) => tasks.discard(id, localActor()));
  if (json) printJson(task);
  else inform(`The copy of task ${task.id} is removed.`);
}
