import path from 'node:path';
import axe from 'axe-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { launchBrowser } from '../../support/browser.ts';

export const DESKTOP = { width: 1280, height: 800 };
export const PHONE = { width: 375, height: 720 };

const browser = await launchBrowser();
afterAll(() => browser.close());

/** A page in a fresh profile. The test fails on any script error, broken content policy or request to another origin. */
export async function openPage(url, options = {}) {
  const context = await browser.newContext({ viewport: DESKTOP, reducedMotion: 'reduce', ...options });
  context.setDefaultTimeout(Number(process.env.PADDOCK_TEST_PATIENCE_MS ?? 90_000));
  const faults = [];
  const { origin } = new URL(url);
  context.on('request', (request) => request.url().startsWith(`${origin}/`) || faults.push(request.url()));
  context.on('weberror', (error) => faults.push(error.error().stack));
  context.on('dialog', (dialog) => faults.push(dialog.message()));
  context.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  const page = await context.newPage();
  await page.goto(url);
  return page;
}

export const button = (scope, name) => scope.getByRole('button', { name, exact: typeof name === 'string' });
export const tab = (page, name) => page.locator('.tabs').getByRole('link', { name });
export const see = (scope, text) => scope.getByText(text).filter({ visible: true }).first().waitFor();

export async function say(page, text) {
  await page.getByRole('textbox', { name: 'Message' }).fill(text);
  await page.keyboard.press('Enter');
}

/** Only when PADDOCK_TEST_PICTURES names a folder. */
export async function photograph(page, name) {
  const folder = process.env.PADDOCK_TEST_PICTURES;
  if (folder) await page.screenshot({ path: path.join(folder, `${name}.png`) });
}

/** What axe rates serious or critical, and anything that makes the page scroll sideways. */
export async function findings(page) {
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"], preload: false })');
  const overflows = await page.evaluate(() =>
    [document.documentElement, ...document.querySelectorAll('.scroller, dialog')].some(
      (box) => box.scrollWidth > box.clientWidth,
    ),
  );
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`))
    .concat(overflows ? ['the page scrolls sideways'] : []);
}

export const LOOKS = [
  { look: 'phone', viewport: PHONE, colorScheme: 'light' },
  { look: 'dark', viewport: DESKTOP, colorScheme: 'dark' },
  { look: 'light', viewport: DESKTOP, colorScheme: 'light' },
];

export async function inspect(page, name, looks = LOOKS) {
  await page.locator('.loading').first().waitFor({ state: 'detached' });
  await page.mouse.move(0, 0);
  for (const { look, viewport, colorScheme } of looks) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    expect.soft(await findings(page), `${name}, ${look}`).toEqual([]);
    await photograph(page, `${name}-${look}`);
  }
}
