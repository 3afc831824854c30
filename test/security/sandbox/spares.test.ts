import fs from 'node:fs';
import { PassThrough } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Spares } from '../../../src/security/sandbox/linux/spares.ts';
import { openChat, shell } from '../../support/agent.ts';
import { Scratch } from '../../support/scratch.ts';

/** Runs `command` after the user's `change`, which comes while the next command's sandbox stands ready. */
async function runAfter(scratch, change, command, settings = {}) {
  const thinking = async () => {
    await setTimeout(200);
    change(chat.live);
    return shell(command);
  };
  const chat = await openChat(scratch, [shell('true'), thinking], settings);
  return (await chat.turn()).outputs[1];
}

test('a sandbox that was built beforehand runs the command, confined', async () => {
  const scratch = new Scratch({ '../outside/note': 'NOTE' });
  const output = await runAfter(
    scratch,
    () => scratch.write('late', 'LATE'),
    `cat late ${scratch.outside}/note; echo "$LANG"`,
  );
  expect(output).toMatch(/^LATE.*No such file.*\nC\.UTF-8\n/);
});

test('a protected or ignored file that was saved meanwhile is still guarded', async () => {
  const scratch = new Scratch({ 'AGENTS.md': 'old', '.paddockignore': 'hidden\n', hidden: 'old' });
  const save = () => scratch.shell('for f in AGENTS.md hidden; do rm $f; printf NEW > $f; done');
  const output = await runAfter(scratch, save, 'cat hidden; echo planted > AGENTS.md');
  expect(output).not.toMatch(/NEW|replaced from outside/);
  expect([output.includes('Read-only'), scratch.read('AGENTS.md')]).toEqual([true, 'NEW']);
});

test('a granted folder that was moved away meanwhile is out of reach', async () => {
  const scratch = new Scratch({ '../outside/granted/old': '' });
  const granted = scratch.path('../outside/granted');
  const swap = () => (fs.renameSync(granted, `${granted}.moved`), scratch.write(`${granted}/new`, ''));
  expect(await runAfter(scratch, swap, `ls ${granted}`, { allowRead: [granted] })).toBe('new\n[exit code 0]');
});

test('a change of mode meanwhile holds', async () => {
  const scratch = new Scratch();
  await runAfter(scratch, (live) => live.setMode('plan'), 'touch made');
  expect(scratch.exists('made')).toBe(false);
});

test('the next command with the same policy gets the spare, and one with another policy does not', async () => {
  const starter = vi.fn(() => ({ control: new PassThrough(), stdin: null, stdout: null, stderr: null }));
  const spares = new Spares(starter);
  onTestFinished(() => spares.close());
  const start = (...policy) => spares.start({ args: ['full', ...policy, '--', 'true'], env: {}, output: 'merged' });
  const spareAfter = async ({ control }) => {
    const made = starter.mock.calls.length;
    control.emit('data', 'started\n');
    await vi.waitFor(() => expect(starter.mock.calls[made]?.[0].args).toContain('--await-command'));
    return starter.mock.results[made].value;
  };
  const spare = await spareAfter(start('--one'));
  expect(start('--one')).toBe(spare);
  const next = await spareAfter(spare);
  expect([start('--other') === next, next.control.destroyed]).toEqual([false, true]);
});
