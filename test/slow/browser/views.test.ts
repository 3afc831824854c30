import { LOOKS } from './support.ts';
import { inspect } from './support.ts';
import { expect, test } from 'vitest';
import { PASSWORD, openCockpit } from '../../frontends/web/support.ts';
import { Scratch } from '../../support/scratch.ts';
import { DEMO_STEPS, demoProject } from './demo.ts';
import { PHONE, button, openPage, photograph, say, see, tab } from './support.ts';

test('every view fits, and has no serious axe finding, in light, dark and at phone width', async () => {
  const cockpit = await openCockpit(demoProject(), DEMO_STEPS);
  await cockpit.addAccount('dev', 'owner');
  const page = await openPage(cockpit.origin);
  await see(page, 'Sign in to Paddock');
  await inspect(page, 'sign-in');
  await page.getByLabel('Name').fill('dev');
  await page.getByLabel('Password').fill(PASSWORD);
  await page.keyboard.press('Enter');
  await see(page, 'What shall we do in checkout?');
  await inspect(page, 'new-chat');

  await say(page, 'Declined cards get charged three times. Fix it.');
  await see(page, 'Review 1 change');
  await page.locator('.rail .file-list').waitFor();
  await inspect(page, 'chat');
  await say(page, 'Check that the payment service is up.');
  await button(page, 'Allow once').click({ trial: true });
  await inspect(page, 'approval');
  await page.setViewportSize({ width: 1280, height: 970 });
  await photograph(page, 'picture');
  await button(page, 'Decline').click();
  await see(page, 'Back-off is still missing');
  await inspect(page, 'markdown');
  await button(page, /Run curl/).click();
  await inspect(page, 'call', LOOKS.slice(-1));

  for (const [name, text] of [
    ['Processes', 'listening on 3000'],
    ['Sent', 'Request 7 of 7'],
    ['Changes', 'src/retry.js'],
  ]) {
    await tab(page, name).click();
    await see(page.locator('.pane'), text);
    await inspect(page, name.toLowerCase());
  }
  await tab(page, 'Chat').click();
  for (const [name, opener] of [
    ['rewind', /^Rewind to/],
    ['model', 'scripted'],
    ['delete', 'Delete this chat'],
  ]) {
    await button(page, opener).first().click();
    await page.getByRole('dialog').waitFor();
    await inspect(page, name);
    await page.keyboard.press('Escape');
  }

  await page.setViewportSize(PHONE);
  await tab(page, 'Guards').click();
  await inspect(page, 'guards', LOOKS.slice(0, 1));
  await button(page, 'Menu').click();
  await inspect(page, 'menu', LOOKS.slice(0, 1));
  await page.getByRole('link', { name: 'Timeline' }).click();
  await button(page, 'Verify').click();
  await see(page, 'The timeline is intact');
  await inspect(page, 'timeline');
  await page.getByRole('link', { name: 'Settings' }).click();
  for (const [name, text] of [
    ['General', 'Defaults'],
    ['Providers', 'Stored keys'],
    ['Grants', 'Granted everywhere'],
  ]) {
    await tab(page, name).click();
    await see(page, text);
    await inspect(page, name.toLowerCase());
  }
});

test('a first run with no settings leads to a model that answers', async () => {
  const scratch = new Scratch();
  const cockpit = await openCockpit(scratch, ['Hello from the model.'], { baseUrl: undefined, model: undefined });
  const page = await openPage(cockpit.signInLink());
  await page.getByText('Another server').click();
  await inspect(page, 'first-run');
  await page.getByLabel('Address', { exact: true }).fill(cockpit.model.url);
  await page.getByLabel('Model', { exact: true }).fill('scripted');
  await button(page, 'Test and save').click();
  await say(page, 'Hello?');
  await see(page, 'Hello from the model.');
  expect(JSON.parse(scratch.read(scratch.folders.settingsFile))).toMatchObject({ model: 'scripted' });
});
