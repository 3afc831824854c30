import { localActor } from '../../../runtime/history.ts';
import { workspaceOption } from '../workspace-option.ts';
import { withTasks } from '../tasks/session.ts';
import { resolveWorkspace } from '../../../runtime/settings.ts';
import { oneLine } from '../../../base/terminal-text.ts';
import { inform, print, printJson } from '../output.ts';
import { describeFlag } from '../../../protocol/questions.ts';
import { counted } from '../../../base/wording.ts';
import type { InboxAnswer, InboxItem, TaskSummary } from '../../../protocol/tasks.ts';
import type { Command } from 'commander';

interface Options {
  readonly workspace?: string;
  readonly json?: boolean;
  readonly always?: boolean;
}

export function define(command: Command): void {
  command
    .command('list', { isDefault: true })
    .description('Show the open questions of all tasks (the default)')
    .action(list);
  command
    .command('allow <id>')
    .description('Grant what the question shows, for its task')
    .option('--always', 'for the workspace, from now on')
    .action((id: string, options: Options) => answer(id, { choice: options.always ? 'always' : 'allow' }, options));
  command
    .command('deny <id> [text...]')
    .description('Decline it, with a word to the model if you like')
    .action((id: string, words: string[], options: Options) =>
      answer(id, { choice: 'deny', text: words.join(' ') }, options),
    );
  command
    .command('answer <id> <text...>')
    .description('Answer in words, which grants nothing')
    .action((id: string, words: string[], options: Options) =>
      answer(id, { choice: 'answer', text: words.join(' ') }, options),
    );
  for (const subcommand of command.commands) subcommand.addOption(workspaceOption()).option('--json', 'print JSON');
}

function list({ workspace, json }: Options): Promise<void> {
  return withTasks((tasks) => {
    const only = workspace && resolveWorkspace(workspace);
    const items = tasks.questions().filter((item) => !only || tasks.get(item.task).workspace === only);
    if (json) return printJson(items);
    for (const item of items) print(`${describeItem(item, tasks.get(item.task))}\n`);
    inform(
      items.length === 0
        ? 'No task has a question.'
        : 'Answer with `paddock inbox allow ID`, `deny ID` or `answer ID TEXT`.',
    );
  });
}

/** Never cut, since a yes grants what is shown. */
function describeItem(
  { id, tool, subject, options = [], reasons, flags, grants }: InboxItem,
  task: TaskSummary,
): string {
  return [
    oneLine(`${id}  task ${task.id}: ${task.title} (in ${task.workspace})`),
    `  ${oneLine(tool)}:`,
    ...subject.text
      .trimEnd()
      .split('\n')
      .map((line) => `  │ ${line}`),
    ...options.map((option) => `  Option: ${oneLine(option)}`),
    ...reasons.map((reason) => `  Why: ${oneLine(reason)}`),
    ...flags.map((flag) => `  Flag: ${oneLine(describeFlag(flag))}`),
    ...(subject.kind === 'question' ? [] : [`  A yes grants: ${oneLine(grants.join(', ')) || 'this call, once'}`]),
  ].join('\n');
}

async function answer(id: string, given: InboxAnswer, { json }: Options): Promise<void> {
  const task = await withTasks((tasks) => tasks.answer(id, given, localActor()));
  if (json) printJson(task);
  else {
    inform(
      `Task ${task.id} is ${task.state}${task.questions > 0 ? `, with ${counted(task.questions, 'open question')}` : ''}.`,
    );
  }
}
