import { oneLine } from '../../../base/terminal-text.ts';
import { isIncomplete } from '../../../runtime/undo.ts';
import { filesOf } from '../../views/restores.ts';
import { counted } from '../../../base/wording.ts';
import type { PromptItem } from '../../../protocol/transcript.ts';
import type { RewindRequest } from '../../../runtime/chat/rewind.ts';
import type { RestoreReport } from '../../../runtime/undo.ts';
import { diffRows, diffSize } from '../render/diff.ts';
import { remark } from '../render/items.ts';
import { type Block, brief, hang } from '../ui/layout.ts';
import { type Choice, Menu } from '../ui/menu.ts';
import { Pager } from '../ui/pager.ts';
import { bold, dim, green, red, yellow } from '../ui/style.ts';
import type { Invocation, SlashCommand } from './command.ts';

const MAX_LISTED = 30;
const ACTIONS = { added: green('create '), changed: yellow('restore'), deleted: red('delete ') } as const;
const REWINDS: readonly Choice<RewindRequest['what']>[] = [
  { label: 'Files and conversation', value: 'both' },
  { label: 'Conversation only', detail: 'the files stay as they are', value: 'conversation' },
  { label: 'Files only', detail: 'the model remembers all', value: 'files' },
];

type Restore = (options: { dryRun?: boolean; force?: boolean; plan?: string }) => Promise<RestoreReport | undefined>;

export const diff: SlashCommand = {
  name: 'diff',
  summary: 'Review the changes that /undo would revert',
  isImmediate: true,
  async run({ chat }) {
    const turn = await chat.undo.diff();
    if (!turn) return chat.printer.say(remark('No turn has changes to show.'));
    const blocks = turn.files.map(({ path, kind, patch }): Block => (width) => [
      ...hang('', `${bold(brief(path))}  ${dim(kind)}  ${diffSize(patch)}`, width),
      ...(patch === '' ? [] : diffRows(patch, width).flat()),
      '',
    ]);
    await chat.stage.show(new Pager(`Changes of “${turn.label}”`, blocks, 'top'));
  },
};

export const undo: SlashCommand = {
  name: 'undo',
  summary: 'Revert the last turn that changed files, or /undo PATH, after a preview',
  async run(invocation) {
    const { chat, argument } = invocation;
    const words = [...argument.matchAll(/@?"([^"]+)"|@?(\S+)/g)].map(([, quoted, bare]) => quoted ?? bare ?? '');
    // A name with a space in it is mostly typed without quotes.
    const files = argument === '' ? undefined : [argument, ...words];
    await restore('Undo', invocation, (options) => chat.undo.undo(chat.actor, { ...options, files }));
  },
};

export const redo: SlashCommand = {
  name: 'redo',
  summary: 'Put back what the last undo replaced',
  async run(invocation) {
    const { chat } = invocation;
    await restore('Redo', invocation, (options) => chat.undo.redo(chat.actor, options));
  },
};

export const rewind: SlashCommand = {
  name: 'rewind',
  summary: 'Go back to before an earlier message: files, conversation or both',
  async run(invocation) {
    const { chat, signal } = invocation;
    const { items } = chat.printer.transcript;
    const prompts = items
      .filter((item) => item.type === 'prompt')
      .filter(({ isMidTurn }) => !isMidTurn)
      .reverse();
    if (prompts.length === 0) return chat.printer.say(remark('This chat has no message to go back to.'));
    const choices = prompts.map((prompt) => ({ label: typedAs(prompt), value: prompt }));
    const prompt = await chat.stage.show(new Menu('Go back to before…', choices, { isSearchable: true }), signal);
    const what = prompt && (await chat.stage.show(new Menu('What goes back?', REWINDS), signal));
    if (!prompt || !what) return;

    const { turn } = prompt;
    const run: Restore = async (options) => {
      const { files, conversation } = await chat.live.rewind({ ...options, turn, what }, chat.actor, chat.undo);
      if (!conversation || options.dryRun) return files;
      chat.printer.say(remark('The conversation is back to before that message, which is in the editor again.'));
      chat.stage.composer.restore([typedAs(prompt)]);
      return files;
    };
    const hasFiles = ((await run({ dryRun: true }))?.outcome ?? 'nothing') !== 'nothing';
    await (hasFiles || what === 'files' ? restore('Rewind', invocation, run) : chat.live.restore(() => run({})));
  },
};

function typedAs({ text, isCommand }: PromptItem): string {
  return isCommand ? `!${text}` : text;
}

async function restore(verb: 'Undo' | 'Redo' | 'Rewind', invocation: Invocation, run: Restore): Promise<void> {
  const { chat, signal } = invocation;
  const { printer, stage } = chat;
  const plan = await run({ dryRun: true });
  if (!plan || plan.outcome === 'nothing') return printer.say(remark(`There is nothing to ${verb.toLowerCase()}.`));
  printer.say(preview(verb, plan));
  const forced =
    plan.conflicts.length + plan.uncertain.length > 0 ? await run({ dryRun: true, force: true }) : undefined;
  const whereTo = verb === 'Redo' ? 'each is kept as NAME.before-redo' : '/redo brings them back';
  const choices = [
    ...(plan.outcome === 'done' ? [{ label: verb, value: { force: false, plan: plan.plan } }] : []),
    { label: 'Cancel', value: undefined },
    ...(forced?.outcome === 'done'
      ? [{ label: `${verb} those too`, detail: whereTo, value: { force: true, plan: forced.plan } }]
      : []),
  ];
  const options = await stage.show(new Menu(`${verb} this?`, choices), signal);
  const report = options && (await chat.live.restore(() => run(options)));
  if (!report) return printer.say(remark('Nothing was changed.'));
  if (report.outcome !== 'done') {
    printer.say(remark('The files changed meanwhile, so none was touched.'));
    return restore(verb, invocation, run);
  }
  const way = verb === 'Redo' ? '/undo reverts this' : '/redo reverts this';
  printer.say(
    remark(
      `Restored ${counted(report.changes.length, 'path')}${isIncomplete(report) ? ', but not all, as listed above' : ''}. ${way}.`,
    ),
  );
}

function preview(verb: string, report: RestoreReport): Block {
  const { turns, git, merged, conflicts, uncertain, uncovered, gaps } = report;
  const sections = [
    ['Changed by somebody else since', conflicts],
    ['May be your own work, so left', uncertain],
    ['Not covered, so left', uncovered.map(({ path, reason }) => `${path} (${reason})`)],
    ['Ran without a checkpoint', gaps],
  ] as const;
  const listed = (lines: readonly string[]): string[] => [
    ...lines.slice(0, MAX_LISTED),
    ...(lines.length > MAX_LISTED ? [dim(`and ${lines.length - MAX_LISTED} more`)] : []),
  ];
  const lines = [
    ...listed([
      ...git.map((line) => oneLine(line)),
      ...filesOf(report).map(
        ({ kind, path }) => `${merged.includes(path) ? yellow('merge  ') : ACTIONS[kind]} ${brief(path)}`,
      ),
    ]),
    ...sections.flatMap(([heading, items]) =>
      items.length > 0 ? [yellow(`${heading}:`), ...listed(items.map(brief)).map((item) => `  ${item}`)] : [],
    ),
  ];
  const subject = turns.length === 1 ? `“${brief(turns[0]?.label ?? '')}”` : counted(turns.length, 'turn');
  return (width) => [
    '',
    ...hang(yellow('? '), bold(`${verb} ${subject}`), width),
    ...lines.flatMap((line) => hang('  ', line, width)),
  ];
}
