import axe from 'axe-core';
import type { Browser, Page } from 'playwright-core';
import { expect } from 'vitest';
import { launchBrowser } from '../support/chromium.ts';
import { afterFile } from '../support/cleanup.ts';

let browser: Promise<Browser> | undefined;

/** A page with storage of its own, and whatever its console has complained of. */
export async function openPage(url: string) {
  afterFile(async () => {
    await (await browser)?.close();
    browser = undefined;
  });
  browser ??= launchBrowser();
  const page = await (await (await browser).newContext({ reducedMotion: 'reduce' })).newPage();
  page.context().setDefaultTimeout(60_000);
  const complaints: string[] = [];
  page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on('request', (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) complaints.push(`Asked for ${request.url()}`);
  });
  await page.goto(url);
  const button = (name: string) => page.getByRole('button', { name, exact: true });

  return {
    page,
    complaints,
    button,
    /** Opens a dialog, fills it in by label and submits it. */
    async confirm(name: string, fields: Record<string, string> = {}) {
      await button(name).click();
      const dialog = page.getByRole('dialog');
      for (const [label, value] of Object.entries(fields))
        await dialog.getByLabel(label, { exact: true }).fill(value);
      await dialog.getByRole('button').last().click();
      await dialog.waitFor({ state: 'detached' });
    },
    async signInWith(token: string) {
      await button('Token').click();
      await page.getByLabel('Access token').fill(token);
      await page.keyboard.press('Enter');
    },
  };
}

export async function expectAccessible(page: Page) {
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate<axe.AxeResults>('axe.run({ resultTypes: ["violations"] })');
  const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
  expect(serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
}
