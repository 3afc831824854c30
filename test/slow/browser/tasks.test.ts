import { expect, test, vi } from 'vitest';
import { openCockpit } from '../../frontends/web/support.ts';
import { call } from '../../support/agent.ts';
import { serve } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';
import { button, inspect, openPage, say, see, tab } from './support.ts';

const edit = (path, from, to) => call('edit_file', { path, old_text: from, new_text: to });

test('a task is started, answered, commented on and accepted, and a stale preview is shown again', async () => {
  const scratch = new Scratch({
    'src/retry.js': 'export const tries = 3;\nexport const pause = 0;\n\n\n\nexport const mine = 1;\n',
  });
  scratch.commitAll();
  const site = await serve((_, response) => response.writeHead(200, { 'content-type': 'text/plain' }).end('ok'));
  const get = call('fetch_url', { url: site.url });
  const ask = call('ask_user', { question: 'How many tries should there be?', options: ['One', 'Two'] });
  const steps = [
    get,
    ask,
    'I need both answers.',
    get,
    edit('src/retry.js', 'tries = 3', 'tries = 2'),
    'It tries twice now.',
    edit('src/retry.js', 'pause = 0', 'pause = 50'),
  ];
  const cockpit = await openCockpit(scratch, steps);
  const page = await openPage(cockpit.signInLink(), { permissions: ['notifications'] });
  await page.evaluate(() => {
    globalThis.told = [];
    globalThis.Notification = Object.assign(
      function (title) {
        globalThis.told.push(title);
        return new EventTarget();
      },
      { permission: 'granted', requestPermission() {} },
    );
  });
  await page.getByRole('link', { name: 'Tasks' }).click();
  await button(page, 'Desktop notifications: off').click();
  await button(page, 'New task').click();
  await page.keyboard.type('Declined cards get charged three times');
  await page.getByLabel('Check').fill('test -f src/retry.js');
  await inspect(page, 'new-task');
  await button(page, 'Start').dblclick();
  await vi.waitFor(async () => expect(await page.title()).toBe('(2) Tasks · Paddock'), { timeout: 60_000 });
  await see(page, 'How many tries');
  expect([await page.locator('.task-list li').count(), (await page.evaluate('told')).at(-1)]).toEqual([
    1,
    'A task has 2 questions',
  ]);
  await inspect(page, 'tasks');

  await button(page, 'For this task').click();
  await page.locator('.task-list a').click();
  await see(page, 'I need both answers.');
  await inspect(page, 'task');
  await button(page, 'Two').click();
  await see(page, 'It tries twice now.');
  await tab(page, 'Review').click();
  await see(page, 'passed on the final files');
  await inspect(page, 'review');
  await button(page, 'Comment on line 2').click();
  await page.keyboard.type('Wait a little.');
  await inspect(page, 'comment');
  await button(page, 'Send to the agent').click();
  await see(page, 'pause = 50');
  expect(JSON.stringify(cockpit.model.requests.at(-1))).toContain('About \\"src/retry.js\\", line 2: Wait a little.');

  await button(page, 'Accept…').click();
  await page.locator('dialog .file-list').waitFor();
  await inspect(page, 'accept');
  scratch.write('src/retry.js', scratch.read('src/retry.js').replace('mine = 1', 'mine = 2'));
  await button(page, 'Accept').click();
  await see(page, 'Your own changes stay in');
  expect(scratch.read('src/retry.js')).toContain('tries = 3');
  await button(page, 'Accept').click();
  await see(page, 'Accepted.');
  expect(scratch.read('src/retry.js')).toMatch(/tries = 2[^]*pause = 50[^]*mine = 2/);
});

test('a chat offers commands, shows its subagent and its question, and is reviewed as a whole', async () => {
  const scratch = new Scratch({ f: 'one\r\ntwo\r\n', '.claude/commands/tidy.md': 'Tidy the code' });
  const steps = [
    call('delegate', { prompt: 'Look at f' }),
    call('ask_user', { question: 'Which line?' }),
    edit('f', 'two', 'three'),
    'Changed it.',
    'All tidy.',
  ];
  const page = await openPage((await openCockpit(scratch, steps)).signInLink());
  await page.getByRole('textbox', { name: 'Message' }).fill('/');
  await see(page, 'Tidy the code');
  await inspect(page, 'commands');
  await page.keyboard.type('ti');
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await see(page.locator('.call .progress'), 'Ask Which line?');
  await inspect(page, 'subagent');
  await page.getByLabel('Your answer').fill('The second');
  await page.keyboard.press('Enter');
  await see(page, 'All tidy.');
  await tab(page, 'Review').click();
  await see(page, 'Lines end in CRLF');
  await see(page.locator('.receipt'), 'SHA-256');
  expect(await page.locator('mark.control').count()).toBe(0);
  await tab(page, 'Chat').click();
  await say(page, '/fork');
  await see(page.locator('h1'), '(fork)');
});
