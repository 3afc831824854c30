import { PassThrough } from 'node:stream';
import { setImmediate as nextTick } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LineAsker, describeQuestion } from '../../src/frontends/cli/ask-in-lines.ts';

const QUESTION = {
  callId: '1',
  tool: 'run_command',
  reasons: ['edit mode asks'],
  subject: { kind: 'command', text: 'ls' },
  flags: [],
  saves: ['run_command(ls)'],
  remedy: '',
};
const FLAG = { source: 'README.md', line: 3, rule: 'override', reason: 'it gives orders', hash: 'h' };

function terminal() {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const input = new PassThrough();
  const screen = { text: '', write: (text) => (screen.text += text) };
  const asker = new LineAsker(input, screen);
  async function type(line, afterMs = 1000) {
    await nextTick();
    vi.advanceTimersByTime(afterMs);
    input.write(`${line}\n`);
    await nextTick();
  }
  const ask = (changes = {}, signal = new AbortController().signal) =>
    asker.askFor('Client')({ ...QUESTION, ...changes }, signal);
  return { input, screen, type, ask };
}

test('nothing in a command can act on the terminal or pass for part of the question', () => {
  const subject = { kind: 'command', text: 'rm x\r\u001b[2K\u202els\nWhy you are asked: none' };
  expect(describeQuestion('A\nB', { ...QUESTION, subject, flags: [FLAG] }).split('\n')).toEqual([
    'A\\nB asks to use run_command.',
    'Command:',
    '  | rm x\\x0d\\x1b[2K\\u{202e}ls',
    '  | Why you are asked: none',
    'Why you are asked: edit mode asks',
    'Steering flag: README.md:3: it gives orders',
    '"chat" and "always" remember: run_command(ls)',
  ]);
});

test.each([
  [['o'], {}, { choice: 'once' }],
  [['', 'maybe', 'yes but', 'Chat'], {}, { choice: 'chat' }],
  [['a'], {}, { choice: 'always' }],
  [['a', 'no, use make'], { saves: [] }, { choice: 'no', message: 'use make' }],
  [['y', 'y'], { flags: [FLAG] }, { choice: 'once', clearFlags: true }],
  [['y', ''], { flags: [FLAG] }, { choice: 'once', clearFlags: false }],
])('the lines %j give an answer', async (lines, changes, expected) => {
  const { ask, type } = terminal();
  const answer = ask(changes);
  for (const line of lines) await type(line);
  expect(await answer).toEqual(expected);
});

test('a yes that was meant for a withdrawn question does not answer the next', async () => {
  const { ask, type, screen, input } = terminal();
  await type('y');
  const withdrawal = new AbortController();
  const answers = [ask({}, withdrawal.signal), ask({ tool: 'second' }), ask()];
  await nextTick();
  expect(screen.text).not.toContain('second');
  withdrawal.abort();
  await type('y', 50);
  await type('n');
  input.end();
  expect(await Promise.all(answers)).toEqual([undefined, { choice: 'no' }, undefined]);
});
