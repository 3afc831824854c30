import { expect, test, vi } from 'vitest';
import { PASSWORD, openCockpit } from '../../frontends/web/support.ts';
import { call } from '../../support/agent.ts';
import { failure, serve } from '../../support/model-server.ts';
import { Scratch } from '../../support/scratch.ts';
import { button, inspect, openPage, say, see, tab } from './support.ts';

const edit = (path, from, to) => call('edit_file', { path, old_text: from, new_text: to });

import { startCockpit } from '../../../src/frontends/web/server.ts';
import { openCheckout } from '../../support/agent.ts';

async function signIn(page, name) {
  await page.getByLabel('Name').fill(name);
  await page.getByLabel('Password').fill(PASSWORD);
  await page.keyboard.press('Enter');
  await see(page.locator('.account'), name);
}

test('an owner adds an account, and a draft does not pass to it when another tab signs out', async () => {
  const scratch = new Scratch();
  const cockpit = await openCockpit(scratch);
  const page = await openPage(cockpit.signInLink());
  await page.getByRole('textbox', { name: 'Message' }).fill('private words');
  const other = await page.context().newPage();
  await other.goto(`${cockpit.origin}/#/settings/accounts`);
  await button(other, 'Add an account').click();
  await other.getByLabel('Name').fill('second');
  await other.getByLabel('Folders').fill(scratch.workspace);
  await other.getByLabel('Password').fill(PASSWORD);
  await inspect(other, 'new-account');
  await button(other, 'Save').click();
  await button(other, 'Change second').waitFor();
  await inspect(other, 'accounts');
  await Promise.all([page.waitForEvent('load'), button(other, 'Sign out').click()]);
  await signIn(page, 'second');
  expect(await page.getByRole('textbox', { name: 'Message' }).inputValue()).toBe('');
});

test('a stale form shows the new state and saves nothing, and the next save keeps the comments', async () => {
  const scratch = new Scratch();
  const write = (rules) =>
    scratch.write(scratch.folders.settingsFile, `{ "rules": { "deny": [${rules}] // mine\n} }`, 0o600);
  write('');
  const page = await openPage((await openCockpit(scratch)).signInLink());
  await page.getByRole('link', { name: 'Settings' }).click();
  await page.getByRole('textbox', { name: 'Ask' }).fill('write(a)');
  write('"read(*.pem)"');
  await button(page, 'Save').click();
  await see(page, 'changed meanwhile');
  await vi.waitFor(async () => expect(await page.getByLabel('Deny').inputValue()).toBe('read(*.pem)'), {
    timeout: 20_000,
  });
  await page.getByRole('textbox', { name: 'Ask' }).fill('write(b)');
  await button(page, 'Save').click();
  await see(page, 'Saved.');
  expect(scratch.read(scratch.folders.settingsFile)).toMatch(/read\(\*\.pem\)(?=[^]*write\(b\))[^]*\/\/ mine/);
});

test('a form that waits on a silent server can be corrected', async () => {
  const cockpit = await openCockpit(new Scratch(), [], { baseUrl: undefined, model: undefined });
  const page = await openPage(cockpit.signInLink());
  await page.getByText('Another server').click();
  await page.getByLabel('Model', { exact: true }).fill('scripted');
  await page.getByLabel('Address', { exact: true }).fill((await serve(() => {})).url);
  await button(page, 'Test and save').click();
  await button(page, 'Stop waiting').waitFor();
  await page.getByLabel('Address', { exact: true }).fill(cockpit.model.url);
  await button(page, 'Test and save').click();
  await see(page, 'What shall we do');
});

test('the views follow the record: a second write, a revert, a failed request, and searches', async () => {
  const scratch = new Scratch({ a: 'one\n', b: 'one\n' });
  const held = {};
  held.promise = new Promise((resolve) => (held.resolve = resolve));
  const steps = [
    edit('a', 'one', 'first'),
    edit('b', 'one', 'other'),
    () => held.promise,
    'Both changed.',
    failure(400, 'no such thing'),
  ];
  const cockpit = await openCockpit(scratch, steps);
  const page = await openPage(cockpit.signInLink());
  await say(page, 'Change them');
  await tab(page, 'Changes').click();
  await see(page.locator('.diff'), 'first');
  held.resolve(edit('a', 'first', 'second'));
  await see(page.locator('.diff'), 'second');
  await page.locator('.rail .file-list').waitFor();
  await button(page, 'Revert a').click();
  await button(page.getByRole('dialog'), 'Revert').click();
  await see(page, 'reverted');
  expect(await button(page, 'Revert a').count()).toBe(0);

  const other = await page.context().newPage();
  await other.goto(`${cockpit.origin}/#/timeline`);
  await other.getByRole('searchbox', { name: 'Search' }).fill('zebra');
  await other.keyboard.press('Enter');
  await see(other, 'No records');
  await tab(page, 'Chat').click();
  await say(page, 'A zebra');
  await see(page, 'no such thing');
  await tab(page, 'Sent').click();
  await see(page, 'request left, and failed');
  await other.keyboard.press('Enter');
  await see(other.locator('.records'), 'A zebra');
  for (const [words, count] of [
    ['giraffe', 0],
    ['zebra', 1],
  ]) {
    await other.getByLabel('Find a chat').fill(words);
    await other.keyboard.press('Enter');
    await vi.waitFor(async () => expect(await other.locator('.group .item').count()).toBe(count), { timeout: 20_000 });
  }
});

test("an account's page goes on after a restart, with its mode and what was typed", async () => {
  const scratch = new Scratch();
  const first = await openCockpit(scratch, ['Before.', 'After.']);
  await first.addAccount('dev');
  const page = await openPage(first.origin);
  await signIn(page, 'dev');
  await page.getByLabel('Mode').selectOption('plan');
  await say(page, 'Hello');
  await see(page, 'Before.');
  await button(page, 'Hand over to a terminal').click();
  await see(page, 'Go on in a terminal');
  first.close();
  await say(page, 'Once more');
  await see(page.locator('.toast'), 'does not answer');
  const { runtime, checkout } = openCheckout(scratch, { baseUrl: first.model.url, model: 'scripted' });
  const second = await startCockpit(
    { runtime, settings: checkout.settings, onError: () => {} },
    Number(new URL(first.origin).port),
  );
  await page.keyboard.press('Enter');
  await see(page, 'After.');
  expect([await page.getByLabel('Mode').inputValue(), await page.locator('.prompt').count()]).toEqual(['plan', 2]);
  second.close();
});
