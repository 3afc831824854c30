// How soon the chat takes typing beside pi, and its input delay in a long chat, in a real pty.
import os from 'node:os';
import { KEY, TerminalWindow } from '../../test/support/terminal-window.ts';
import { median, printTable, summary } from '../measure.ts';
import { NODE, pi } from '../peers/programs.ts';
import { CLI, type Program, ScriptedModel, environmentIn, makeFolder, makeRepository } from '../rig.ts';
import { storeChat } from '../stored-chat.ts';

const STARTS = 10;
const TYPING_ROUNDS = 5;
const MESSAGES = 2000;
const TYPED = 'please_also_add_a_test_for_it';

const workspace = makeRepository(200);
const url = await new ScriptedModel().listen();
const env = environmentIn(makeFolder(), NODE);
const paddock = (...more: string[]): Program => ({
  argv: [NODE, CLI, '--base-url', url, '--model', 'mock', '--context-window', '2000000', ...more],
  env,
});
const open = ({ argv, env }: Program): TerminalWindow => new TerminalWindow(argv, { cwd: workspace, env });
const ratio = (values: number[], base: number[]): string => (median(values) / median(base)).toFixed(2);

/** Ends it as a user would, so that it can keep what it caches. */
async function leave(window: TerminalWindow): Promise<void> {
  window.type(KEY.ctrlC);
  await window.until(() => !window.screen.includes(TYPED));
  window.type(KEY.ctrlD);
  await window.exited;
}

/** Typing begins once the program has taken the terminal over, since until then the kernel would echo it. */
async function timeStart(program: Program): Promise<{ typing: number; whole: number }> {
  const started = performance.now();
  const window = open(program);
  const whole = window.shows('mock').then(() => performance.now() - started);
  await window.until(() => window.emulator.modes.bracketedPasteMode);
  window.type(TYPED);
  await window.shows(TYPED);
  const times = { typing: performance.now() - started, whole: await whole };
  await leave(window);
  return times;
}

async function compareStarts(): Promise<void> {
  const headless = pi(url);
  const programs = [paddock(), { ...headless, argv: headless.argv.slice(0, headless.argv.indexOf('--mode')) }];
  const samples = programs.map(() => ({ typing: [] as number[], whole: [] as number[] }));
  for (let round = 0; round <= STARTS; round++) {
    for (const [index, program] of programs.entries()) {
      const { typing, whole } = await timeStart(program);
      // The first start of each makes its files and caches.
      if (round === 0) continue;
      samples[index].typing.push(typing);
      samples[index].whole.push(whole);
    }
  }
  const [ours, theirs] = samples;
  const row = (name: string, key: 'typing' | 'whole'): string[] => [
    name,
    summary(ours[key], 0),
    summary(theirs[key], 0),
    ratio(ours[key], theirs[key]),
  ];
  printTable([
    ['From the start until, ms', 'Paddock', 'pi', 'Ratio'],
    row('Typed text shows in the editor', 'typing'),
    row('The status line names the model', 'whole'),
  ]);
}

/** Until the first byte of the answer, which holds the whole frame: the emulator's own timers are left out. */
async function timeKeys(window: TerminalWindow): Promise<number[]> {
  const delays: number[] = [];
  for (let length = 1; length <= TYPED.length; length++) {
    const started = performance.now();
    const listener = window.child.onData(() => {
      delays.push(performance.now() - started);
      listener.dispose();
    });
    window.type(TYPED[length - 1]);
    await window.until(() => window.cursorRow === `› ${TYPED.slice(0, length)}`);
  }
  window.type(KEY.ctrlC);
  await window.shows('Describe a task');
  return delays;
}

async function compareTyping(): Promise<void> {
  const windows: TerminalWindow[] = [];
  for (const messages of [0, MESSAGES]) {
    const window = open(paddock('--resume', await storeChat(workspace, env, messages)));
    await window.until(() => window.screen.includes('Describe a task') && !window.screen.includes('esc stops'));
    windows.push(window);
  }
  const delays = windows.map((): number[] => []);
  for (let round = 0; round < TYPING_ROUNDS; round++) {
    for (const [index, window] of windows.entries()) delays[index].push(...(await timeKeys(window)));
  }
  const [empty, long] = delays;
  printTable([
    ['Chat', 'Key to frame, ms', 'Ratio'],
    ['Empty', summary(empty, 2), '1.00'],
    ['2,000 messages', summary(long, 2), ratio(long, empty)],
  ]);
  await Promise.all(windows.map(leave));
}

await compareStarts();
await compareTyping();
console.log(`Load average: ${os.loadavg()[0].toFixed(1)}, on ${os.availableParallelism()} cores`);
