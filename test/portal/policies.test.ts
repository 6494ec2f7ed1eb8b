import { expect, test } from 'vitest';
import { APP, DURATION, LIMITS } from '../policies/setup.ts';
import { blueprint } from '../support/client.ts';
import { startTestServer } from '../support/server.ts';
import { useOpa } from '../support/tools.ts';
import { expectAccessible, openPage } from './browser.ts';

useOpa();
const server = await startTestServer();
const space = await server.createSpace({ 'blueprints/app.yaml': blueprint(APP), 'duration.rego': DURATION });

test('an admin adds a policy, completes its data, and approves the launch that it holds', async () => {
  const { page, button, confirm, signInWith, complaints } = await openPage(
    `${server.url()}/account/policies`,
  );
  await signInWith(server.token);
  await button('Add policy').click();
  await page.getByLabel('Space of the repository').selectOption(space.name);
  for (const [label, value] of Object.entries({
    Name: 'duration',
    Repository: 'assets',
    Path: 'duration.rego',
  }))
    await page.getByLabel(label, { exact: true }).fill(value);
  await expectAccessible(page);
  await button('Add').click();
  await page.getByText('which its data lacks').waitFor();
  await confirm('Edit', { Data: JSON.stringify(LIMITS) });
  const commit = await space.repository.commit({});
  await confirm('Update Rego');
  expect(await server.call('GET', '/api/policies')).toMatchObject([
    { data: LIMITS, spaces: null, is_enabled: true, commit },
  ]);

  const environment = await space.launch('app', {}, { duration: 'PT12H' });
  await page.goto(`${server.url()}/spaces/${space.name}/environments/${environment.id}`);
  await page.getByText('asks to launch app: it lasts long').waitFor();
  await button('Approve').click();
  await page.getByRole('dialog').getByRole('button', { name: 'Approve' }).click();
  await page.getByText('approved', { exact: false }).first().waitFor();
  expect((await environment.settled()).computed_status).toBe('Active');
  expect(complaints).toEqual([]);
});
