import { secretsOfChat } from '../../../runtime/chat/secrets.ts';
import { UsageError } from '../../../base/errors.ts';
import { makeVisible, oneLine } from '../../../base/terminal-text.ts';
import { counted } from '../../../base/wording.ts';
import { MODES } from '../../../protocol/choices.ts';
import { describeFlag } from '../../../protocol/questions.ts';
import { type SentMessage, sentRequest } from '../../../runtime/chat/sent.ts';
import { reviewTrust } from '../../../runtime/trust.ts';
import { MODE_MEANINGS, formatDollars, formatTokens } from '../../views/describe.ts';
import type { Chat } from '../chat.ts';
import { withPlaceholders } from '../render/call.ts';
import { guardFacts } from '../render/guards.ts';
import { remark, section } from '../render/items.ts';
import { type Block, type Fact, brief, hang, quoted } from '../ui/layout.ts';
import { Menu } from '../ui/menu.ts';
import { Pager } from '../ui/pager.ts';
import { bold, dim, magenta, yellow } from '../ui/style.ts';
import type { Invocation, SlashCommand } from './command.ts';

const MAX_LISTED = 8;
const MAX_OUTPUT_BYTES = 256 * 1024;

export const mode: SlashCommand = {
  name: 'mode',
  summary: 'Choose what may happen without a question',
  isImmediate: true,
  async run({ chat, argument }) {
    const named = MODES.find((name) => name === argument);
    if (argument && !named) throw new UsageError(`there is no mode "${argument}"`, `choose ${MODES.join(', ')}`);
    const choices = MODES.map((name) => ({ label: name, detail: MODE_MEANINGS[name], value: name }));
    const start = MODES.indexOf(chat.settings.mode);
    const chosen = named ?? (await chat.stage.show(new Menu('Mode', choices, { start })));
    if (!chosen) return;
    chat.live.setMode(chosen);
    chat.printer.say(remark(`Mode ${chosen}. ${MODE_MEANINGS[chosen]}.`));
  },
};

export const allow: SlashCommand = {
  name: 'allow',
  summary: 'Grant this chat a PATH, write PATH, or a HOST',
  isImmediate: true,
  run: ({ chat, argument }) => chat.live.allow(argument, chat.actor),
};

export const status: SlashCommand = {
  name: 'status',
  summary: 'What is confined, what was hidden, and what undo would restore',
  isImmediate: true,
  async run({ chat }) {
    const last = (await chat.undo.turns()).find(({ undone }) => undone !== 'yes');
    const { hidden, uses } =
      chat.live.id === undefined ? { hidden: [], uses: [] } : await secretsOfChat(chat.checkout.store, chat.live.id);
    const facts: Fact[] = [
      ...guardFacts(chat),
      [
        'Hidden',
        listed(hidden.map(({ kind, source }) => `${magenta(kind)} in ${brief(source)}`)) || 'no secret has come up',
      ],
      ...(uses.length > 0 ? [['Secrets', listed(uses.map(oneLine))] as const] : []),
      ['Undoable', listed(last?.changes.map(({ path }) => brief(path)) ?? []) || 'nothing to restore'],
      ...useFacts(chat),
    ];
    chat.printer.say(section('Status', facts));
  },
};

export const sent: SlashCommand = {
  name: 'sent',
  summary: 'The messages of the last request, as the model got them',
  isImmediate: true,
  async run({ chat }) {
    const request =
      chat.live.id === undefined ? undefined : sentRequest([...chat.checkout.store.chats.entries(chat.live.id)]);
    if (!request?.steps) return chat.printer.say(remark('No request has been sent yet.'));
    const blocks = [
      passage('system', request.system),
      ...request.messages.map(sentMessage),
      ...request.failures.map((text) => passage('failed', text)),
    ];
    await chat.stage.show(new Pager('Sent to the model', blocks, 'end'));
  },
};

export const processes: SlashCommand = {
  name: 'processes',
  summary: 'Read or stop the background commands',
  isImmediate: true,
  async run({ chat }) {
    const jobs = chat.live.processes.toReversed();
    if (jobs.length === 0) return chat.printer.say(remark('No command has run in the background.'));
    const choices = jobs.map((job) => ({
      label: job.command,
      detail: job.running ? `running as process ${job.id}` : job.status,
      value: job,
    }));
    const job = await chat.stage.show(new Menu('Background commands', choices, { isSearchable: true }));
    if (!job) return;
    const actions = ['Read its output', 'Stop it'].map((label, index) => ({ label, value: { stops: index === 1 } }));
    const action = job.running ? await chat.stage.show(new Menu(job.command, actions)) : { stops: false };
    if (action?.stops) {
      await job.stop(chat.actor);
      chat.printer.say(remark(`Stopped ${oneLine(job.command)}.`));
    } else if (action) {
      await chat.stage.show(new Pager('Output', [passage(job.command, job.output(MAX_OUTPUT_BYTES))], 'end'));
    }
  },
};

export const flags: SlashCommand = {
  name: 'flags',
  summary: 'Review text that was aimed at the model',
  async run(invocation) {
    const { chat } = invocation;
    const board = chat.checkout.flags;
    const standing = board.standing();
    if (standing.length === 0) return chat.printer.say(remark('No steering flag stands in this project.'));
    const heading = 'The model has read text aimed at it, so the gate is stricter';
    if (!(await confirm(heading, standing.map(describeFlag), 'Clear the flags', invocation))) return;
    board.clear(standing, chat.actor);
    chat.printer.say(remark(`Cleared ${counted(standing.length, 'flag')}.`));
  },
};

export const trust: SlashCommand = {
  name: 'trust',
  summary: "Review and accept this workspace's own settings",
  async run(invocation) {
    const { chat } = invocation;
    const { workspace, folders } = chat.settings.scope;
    const own = reviewTrust(workspace, folders);
    if (!own) return chat.printer.say(remark('This workspace has no settings of its own.'));
    if (own.state !== 'trusted') {
      const effects = own.effects.length > 0 ? own.effects : ['change nothing'];
      if (!(await confirm(`${own.files.join(' and ')} would`, effects, 'Trust them', invocation))) return;
      own.accept();
    }
    await chat.tryConfinement();
    await chat.live.refresh();
    chat.printer.say(remark("The workspace's settings are in effect, until any of them changes."));
  },
};

export async function confirm(
  heading: string,
  points: readonly string[],
  action: string,
  { chat, signal }: Pick<Invocation, 'chat' | 'signal'>,
): Promise<boolean> {
  chat.printer.say((width) => [
    '',
    ...hang(yellow('? '), bold(`${heading}:`), width),
    ...points.flatMap((point) => hang(dim('  - '), oneLine(point), width)),
  ]);
  const choices = [
    { label: 'Not now', value: false },
    { label: action, value: true },
  ];
  return (await chat.stage.show(new Menu(`${action}?`, choices), signal)) ?? false;
}

function useFacts({ status: { context }, printer, live }: Chat): Fact[] {
  const { inputTokens, outputTokens, dollars } = printer.transcript.spending;
  const cost = dollars === undefined ? '' : `, ${formatDollars(dollars)}`;
  if (live.id === undefined || !context?.window) return [];
  return [
    ['Context', `${formatTokens(context.tokens)} of ${formatTokens(context.window)} tokens`],
    ['Used', `${formatTokens(inputTokens)} in, ${formatTokens(outputTokens)} out${cost}`],
    ['Chat', live.id],
  ];
}

function listed(lines: readonly string[]): string {
  const rest = lines.length > MAX_LISTED ? [`and ${lines.length - MAX_LISTED} more`] : [];
  return [...lines.slice(0, MAX_LISTED), ...rest].join('\n');
}

function sentMessage({ role, text, images, calls, reasoning }: SentMessage): Block {
  const parts = [reasoning, text, ...calls.map(({ name, input }) => `${name} ${JSON.stringify(input)}`)];
  return passage(images > 0 ? `${role}, with ${counted(images, 'image')}` : role, parts.filter(Boolean).join('\n'));
}

function passage(heading: string, text: string): Block {
  return (width) => [
    ...hang('', bold(makeVisible(heading)), width),
    ...text.split('\n').flatMap((line) => quoted(withPlaceholders(line), width)),
    '',
  ];
}
