import fs from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { openChat, shell } from '../../support/agent.ts';
import { Scratch } from '../../support/scratch.ts';

/** Runs `command` after the user's `change`, which comes while the next command's sandbox stands ready. */
async function runAfter(scratch, change, command, settings = {}) {
  const thinking = async () => {
    await setTimeout(200);
    change(chat.session);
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
  await runAfter(scratch, (session) => (session.gate.mode = 'plan'), 'touch made');
  expect(scratch.exists('made')).toBe(false);
});
