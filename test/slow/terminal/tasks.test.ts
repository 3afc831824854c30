import { expect, test } from 'vitest';
import { openChatWindow } from '../../frontends/terminal/chat-window.ts';
import { shell } from '../../support/agent.ts';
import { reply } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';
import { KEY } from '../../support/terminal-window.ts';

test('a task is started, announced, answered, followed and accepted from the chat', async () => {
  const scratch = new Scratch();
  const steps = [
    shell('echo made > a'),
    reply({ text: 'Blocked.' }),
    shell('echo made > a'),
    reply({ text: 'All made.' }),
  ];
  const { window } = await openChatWindow(scratch, steps, { flags: ['--mode', 'edit'] });
  const choose = async (keys, shown) => {
    await window.idle();
    await window.begin('/tasks', 'make a');
    await window.press([KEY.enter], 'Discard it');
    await window.press(keys, shown);
  };
  await window.begin('/task make a', 'is asking');
  await choose([KEY.enter], 'Allow it?');
  await window.press([KEY.enter], 'is done');
  await choose([KEY.enter], 'All made.');
  await choose(['4'], 'Make these changes');
  expect(scratch.exists('a')).toBe(false);
  await window.press(['2'], 'is accepted');
  expect(scratch.read('a')).toBe('made\n');
});
