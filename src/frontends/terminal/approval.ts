import { setTimeout as sleep } from 'node:timers/promises';
import { makeVisible, oneLine } from '../../base/terminal-text.ts';
import { type Answer, type Question, describeFlag } from '../../protocol/questions.ts';
import type { Printer } from './printer.ts';
import { highlight } from './render/code.ts';
import { diffRows } from './render/diff.ts';
import { hang, quoted, table } from './ui/layout.ts';
import { type Choice, Menu } from './ui/menu.ts';
import type { Stage } from './ui/stage.ts';
import { bold, dim, red, yellow } from './ui/style.ts';
import { TextField } from './ui/text-field.ts';

/** The menu waits until the keys have rested this long, so that a key meant for the editor answers nothing. */
const QUIET_MS = 500;
const TITLES = {
  command: 'Run this command?',
  diff: 'Make this change?',
  input: 'Allow this call?',
  question: 'Your answer',
} as const;
const VERDICTS = {
  once: 'Allowed once',
  chat: 'Allowed for this chat',
  always: 'Allowed from now on in this workspace; `paddock grants` forgets it',
  no: 'Declined',
  reply: 'Answered',
} as const;

export interface Asking {
  readonly stage: Stage;
  readonly printer: Printer;
  /** Ends the turn. */
  stop(): void;
}

/** The whole question goes into the scrollback, never folded or cut. Only the answers are a menu. */
export async function ask(question: Question, signal: AbortSignal, asking: Asking): Promise<Answer> {
  const { stage, printer } = asking;
  printer.say((width) => describeQuestion(question, width));
  if (question.subject.kind === 'diff') printer.changeWasShown(question.callId);
  stage.screen.ring();
  do await sleep(QUIET_MS, undefined, { signal });
  while (performance.now() - stage.lastKeyAt < QUIET_MS);

  const answer = await (question.subject.kind === 'question' ? replyTo : choose)(question, signal, stage);
  const verdict = signal.aborted ? 'Withdrawn' : VERDICTS[answer?.choice ?? 'no'];
  printer.say((width) => hang(dim('  └ '), dim(verdict), width));
  if (!answer && !signal.aborted) asking.stop();
  return answer ?? { choice: 'no' };
}

export async function replyTo(
  { options = [] }: Pick<Question, 'options'>,
  signal: AbortSignal,
  stage: Stage,
): Promise<Answer | undefined> {
  const choices = [...options.map((value) => ({ label: value, value })), { label: 'Something else…', value: '' }];
  const picked =
    options.length > 0
      ? await stage.show(new Menu(TITLES.question, choices, { needsEnter: true, escape: 'stop' }), signal)
      : '';
  const message =
    picked === '' ? await stage.show(new TextField(TITLES.question, { help: 'enter sends it' }), signal) : picked;
  return message === undefined ? undefined : { choice: 'reply', message };
}

async function choose(question: Question, signal: AbortSignal, stage: Stage): Promise<Answer | undefined> {
  const { width, height } = stage.screen;
  const isTall = describeQuestion(question, width).length > height - 10;
  const title = TITLES[question.subject.kind] + (isTall ? ' It is long: scroll up for its start.' : '');
  for (;;) {
    const options = { isCautious: stage.isInUse, needsEnter: true, escape: 'decline and stop' };
    const answer = await stage.show(new Menu(title, choices(question), options), signal);
    if (answer?.choice !== 'no') return answer;
    const field = new TextField('What should the model do instead?', { help: 'enter sends it, even empty' });
    const message = await stage.show(field, signal);
    if (message !== undefined) return { choice: 'no', message: message || undefined };
  }
}

function choices({ saves, flags }: Question): Choice<Answer>[] {
  const rules = saves.join(', ');
  const remembering: Choice<Answer>[] = [
    { label: 'Yes, for this chat', detail: rules, value: { choice: 'chat' } },
    { label: 'Yes, always', detail: `saves ${rules}`, value: { choice: 'always' } },
  ];
  const clearing: Choice<Answer> = {
    label: 'Yes, and clear the flags',
    detail: 'the flagged text is harmless',
    value: { choice: 'once', clearFlags: true },
  };
  return [
    { label: 'Yes, once', value: { choice: 'once' } },
    ...(saves.length > 0 ? remembering : []),
    ...(flags.length > 0 ? [clearing] : []),
    { label: 'No', detail: 'with a word to the model', value: { choice: 'no' } },
  ];
}

export function describeQuestion(
  { tool, subject, reasons, flags, saves }: Pick<Question, 'tool' | 'subject' | 'reasons' | 'flags' | 'saves'>,
  width: number,
): string[] {
  if (subject.kind === 'question') {
    return [
      '',
      ...hang(yellow('? '), bold('The model asks'), width),
      ...hang('  ', makeVisible(subject.text), width),
      ...table(
        flags.map((flag) => ['Flag', red(oneLine(describeFlag(flag)))]),
        width,
      ),
    ];
  }
  const language = subject.kind === 'command' ? 'bash' : 'json';
  const exact =
    subject.kind === 'diff'
      ? diffRows(subject.text, width, { headers: true }).flat()
      : highlight(subject.text, language).flatMap((spans) => quoted(spans, width));
  const facts = [
    ...reasons.map((reason) => ['Why', oneLine(reason)] as const),
    ...flags.map((flag) => ['Flag', red(oneLine(describeFlag(flag)))] as const),
    ...saves.map((rule) => ['Can save', oneLine(rule)] as const),
  ];
  return [
    '',
    ...hang(yellow('? '), bold(`${oneLine(tool)} needs your approval`), width),
    ...exact,
    '',
    ...table(facts, width),
  ];
}
