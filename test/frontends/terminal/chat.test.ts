import { expect, test } from 'vitest';
import { call, shell } from '../../support/agent.ts';
import { startModelServer } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';
import { KEY } from '../../support/terminal-window.ts';
import { lastMessage, openChatWindow } from './chat-window.ts';

test('a chat goes from a message through a question and a diff to an undo', async () => {
  const scratch = new Scratch({ 'a.txt': 'old\n' });
  const steps = [
    call('edit_file', { path: 'a.txt', old_text: 'old', new_text: 'new' }),
    shell('cat a.txt'),
    'All **set**.',
  ];
  const { window, requests } = await openChatWindow(scratch, steps, { flags: ['--mode', 'edit'] });
  await window.begin('Change it', 'Make this change?');
  expect(window.screen).toMatch(/1 - old\n +1 \+ new/);
  expect(scratch.read('a.txt')).toBe('old\n');
  await window.press([KEY.enter], 'Run this command?');
  await window.press([KEY.enter], 'Done after');
  await window.idle();
  expect(lastMessage(requests)).toContain('new');
  expect(window.text).toContain('exit code 0 · confined');
  expect(window.text).toContain('• All set.');

  await window.begin('/undo', 'Undo this?');
  expect(window.screen).toContain('restore a.txt');
  expect(scratch.read('a.txt')).toBe('new\n');
  await window.press([KEY.enter], 'Restored 1 path');
  expect(scratch.read('a.txt')).toBe('old\n');
  expect(await window.leave()).toBe(0);
});

test('in a pipe, it does one turn and prints the answer alone', async () => {
  const scratch = new Scratch();
  const server = await startModelServer(['From \x1b[2Jthe pipe.', 'From the words.']);
  const piped = await scratch.paddock(server.flags, { input: 'Read this' });
  expect(piped).toMatchObject({ code: 0, stdout: 'From \\x1b[2Jthe pipe.\n' });
  expect(piped.stderr).not.toContain('\x1b');
  expect(lastMessage(server.requests)).toContain('Read this');
  expect((await scratch.paddock(['chat', ...server.flags, 'Say', 'it'])).stdout).toBe('From the words.\n');
});

test.each([[['fix', 'the', 'tests']], [['--mode', 'plan', 'undo']]])(
  'the words of %j never become a prompt',
  async (words) => {
    const server = await startModelServer();
    const { code, stderr } = await new Scratch().paddock([...words, ...server.flags]);
    expect(code).toBe(2);
    expect(stderr).toMatch(/^error: .*\nhint: /);
    expect(server.requests).toEqual([]);
  },
);
