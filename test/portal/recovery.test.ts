import { expect, test } from 'vitest';
import { blueprint, shellGrain } from '../support/client.ts';
import { startTestServer } from '../support/server.ts';
import { expectAccessible, openPage } from './browser.ts';

const LONG = 'customer-database-migrations-eu-west';

const files = (deploy: string, destroy: string) => ({
  'blueprints/shop.yaml': blueprint({
    instructions: { text: '# Read me first' },
    inputs: { password: { sensitive: true }, size: { default: 'small' } },
    customization: {
      'launch-form': { sections: [{ name: 'Sizing', inputs: [{ name: 'size' }, { name: 'password' }] }] },
    },
    outputs: { key: { value: '{{ .inputs.password }}' } },
    grains: { [LONG]: shellGrain(deploy, { destroy }), web: shellGrain('true', { dependsOn: LONG }) },
  }),
});

test('pushed fixes mend a failed deploy and a failed teardown, and the details are edited between', async () => {
  const server = await startTestServer();
  const space = await server.createSpace(files('echo broken; false', 'false'));
  await server.call('PUT', `${space.path}/repositories/assets/blueprints/shop/policies`, {
    max_duration: 'PT4H',
    default_extend: 'PT2H',
  });
  const labels = [{ key: 'team' }, { key: 'team', value: 'red' }];
  const environment = await space.launch('shop', { password: 'first-secret' }, { duration: 'PT1H', labels });
  const read = () => server.call('GET', environment.path);
  const { page, button, confirm, signInWith, complaints } = await openPage(
    server.url() + environment.path.replace('/api', ''),
  );
  const dialog = page.getByRole('dialog');
  const visit = (name: string) => page.getByRole('link', { name, exact: true }).click();
  const status = (text: string) =>
    page.getByRole('status', { name: 'Status' }).getByText(text, { exact: true }).waitFor();
  await signInWith(server.token);
  await status('Active with error');
  await page.getByLabel('Log lines').getByText('broken', { exact: true }).last().click();
  expect(
    await page
      .locator('.node-name strong')
      .first()
      .evaluate((name) => name.scrollWidth - name.clientWidth),
  ).toBe(0);

  await space.repository.commit(files('echo mended', 'false'));
  await button('Retry').click();
  await dialog.getByText('There is a newer commit').waitFor();
  await expectAccessible(page);
  await dialog.getByRole('button', { name: 'Update to latest' }).click();
  await button('Preview').click();
  await dialog.getByRole('button', { name: 'Apply' }).click();
  await status('Active');
  const { blueprint_commit: commit } = (await read()).details.definition.metadata;
  await page.locator('.page-head').getByText(commit.slice(0, 7)).waitFor();
  await page.getByLabel('Log lines').getByText('broken', { exact: true }).last().waitFor();
  await button('Show the newest run').click();
  await page.getByLabel('Log lines').getByText('mended', { exact: true }).last().waitFor();

  await page.getByRole('heading', { name: 'Sizing' }).waitFor();
  await button('Reveal').click();
  await page.getByText('first-secret').waitFor();
  await environment.operate({ kind: 'update', inputs: { password: 'second-secret' } });
  await page.getByText('first-secret').waitFor({ state: 'detached' });

  const endOf = async () => Date.parse((await read()).details.state.execution.retention.time);
  const before = await endOf();
  await button('Extend').click();
  await dialog.getByText('allows 4 hours in all').waitFor();
  expect(await dialog.getByRole('option').last().textContent()).toMatch(/^(3 hours|2 hours 59 minutes)$/);
  await dialog.getByRole('button', { name: 'Extend' }).dblclick();
  await page.getByText(/in 2 h 5\d min/).waitFor();
  expect((await endOf()) - before).toBe(2 * 3_600_000);

  await visit('Instructions');
  await page.getByRole('heading', { name: 'Read me first' }).waitFor();
  await visit('Details');
  await confirm('Rename', { Name: 'a/b?c#d' });
  await page.getByRole('heading', { name: 'a/b?c#d' }).waitFor();
  await confirm('Edit labels', { 'Key 1': 'tier', 'Value 1': 'gold' });
  await confirm('Share', { Collaborators: 'dev@example.com' });
  await page.getByRole('region', { name: 'Collaborators' }).getByText('dev@example.com').waitFor();
  expect((await read()).details.definition.labels.map(Object.values).sort()).toEqual([
    ['team', 'red'],
    ['tier', 'gold'],
  ]);
  await expectAccessible(page);

  await confirm('End');
  await page.getByText('Someone must act.').waitFor();
  await page.getByText('Does not end by itself', { exact: true }).waitFor();
  await space.repository.commit(files('echo mended', 'true'));
  await button('Retry teardown').click();
  await dialog.getByRole('button', { name: 'Update to latest' }).click();
  await button('Save for the teardown').click();
  await dialog.waitFor({ state: 'detached' });
  await button('Retry teardown').click();
  // Until the page has read the saved commit, the dialog offers the update in place of this button.
  await button('Retry').click();
  await status('Ended');
  expect(complaints).toEqual([]);
});

test('a cancelled teardown gives no advice to deploy again', async () => {
  const server = await startTestServer();
  const space = await server.createSpace({
    'blueprints/slow.yaml': blueprint({
      grains: { a: shellGrain('true', { destroy: 'echo going; sleep 60' }) },
    }),
  });
  const environment = await space.launch('slow');
  const { page, confirm, signInWith } = await openPage(server.url() + environment.path.replace('/api', ''));
  await signInWith(server.token);
  await page.getByRole('status', { name: 'Status' }).getByText('Active', { exact: true }).waitFor();
  await confirm('End');
  await page.getByLabel('Log lines').getByText('going', { exact: true }).waitFor();
  await confirm('Cancel run');
  await page.getByText('Someone must act.').waitFor();
  await page.getByText('Its run was cancelled.').first().waitFor();
  expect(await page.getByText('deploy it again').count()).toBe(0);
});
