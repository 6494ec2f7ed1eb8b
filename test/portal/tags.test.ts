import { expect, test } from 'vitest';
import { blueprint, shellGrain } from '../support/client.ts';
import { startTestServer } from '../support/server.ts';
import { expectAccessible, openPage } from './browser.ts';

test('an admin defines a tag, a label and an icon, then finds the blueprint by its label and tags a launch', async () => {
  const server = await startTestServer({ concurrency: 0 });
  const content = blueprint({ grains: { a: shellGrain('true') } });
  const space = await server.createSpace({
    'blueprints/web.yaml': content,
    'blueprints/other.yaml': content,
  });
  const { page, button, confirm, signInWith, complaints } = await openPage(`${server.url()}/account/tags`);
  const dialog = page.getByRole('dialog');
  const web = page.getByRole('row').filter({ hasText: 'web.yaml' });
  const visit = (name: string) => page.getByRole('link', { name, exact: true }).first().click();
  async function submit() {
    await expectAccessible(page);
    await dialog.getByRole('button').last().click();
    await dialog.waitFor({ state: 'detached' });
  }

  await signInWith(server.token);
  await button('Add tag').click();
  await dialog.getByLabel('Name', { exact: true }).fill('cost');
  await dialog.getByLabel('Overridden by').selectOption('environment');
  await submit();
  await visit('Labels');
  await confirm('Add label', { Key: 'tier' });
  await page.getByRole('rowheader', { name: 'tier' }).waitFor();

  await page.goto(`${server.url()}/spaces/${space.name}/labels`);
  await button('Add label').click();
  await dialog.getByLabel('Name', { exact: true }).fill('shops');
  await dialog.getByRole('checkbox').check();
  await submit();
  await visit('Icons');
  await button('Add icon').click();
  const buffer = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg"/>');
  await dialog.getByLabel('File').setInputFiles({ name: 'logo.svg', mimeType: 'image/svg+xml', buffer });
  await submit();

  await visit('Blueprints');
  await web.getByRole('button', { name: 'Appearance' }).click();
  await dialog.getByLabel('Display name').fill('Web shop');
  await dialog.getByLabel('Icon').selectOption('logo.svg');
  await dialog.getByLabel('shops').check();
  await submit();
  await web.getByRole('link', { name: 'Tags' }).click();
  await confirm('Edit', { cost: 'shop' });

  await visit('Catalog');
  await button('shops').click();
  await page.getByRole('link', { name: 'other', exact: true }).waitFor({ state: 'detached' });
  await page.locator('img[src^="data:image/svg+xml"]').waitFor({ state: 'attached' });
  await expectAccessible(page);
  await visit('Web shop');
  await page.getByPlaceholder('Default: shop').fill('campaign');
  await button('Launch').click();
  await visit('Details');
  await page.getByText('campaign').waitFor();
  expect(complaints).toEqual([]);
});
