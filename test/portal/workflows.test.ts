import { expect, test } from 'vitest';
import { blueprint, shellGrain } from '../support/client.ts';
import { startTestServer } from '../support/server.ts';
import { expectAccessible, openPage } from './browser.ts';

test('a workflow is enabled, set up at a launch, edited, run by hand and cancelled', async () => {
  const server = await startTestServer();
  const space = await server.createSpace({
    'blueprints/db.yaml': blueprint({ grains: { server: shellGrain('true') } }),
    'blueprints/backup.yaml': blueprint({
      workflow: {
        scope: 'env',
        triggers: [{ type: 'manual' }, { type: 'cron', cron: '0 0 29 2 *', overridable: true }],
      },
      inputs: { pause: { default: '0' }, key: { sensitive: true, default: 'unset-key' } },
      grains: { job: shellGrain('echo pausing {{ .inputs.pause }}; sleep {{ .inputs.pause }}') },
    }),
    'blueprints/greet.yaml': blueprint({
      workflow: { scope: 'env', triggers: [{ type: 'event', event: ['Environment Launched'] }] },
      inputs: { whom: { type: 'string' } },
      grains: { job: shellGrain('echo {{ .inputs.whom }}') },
    }),
  });
  await server.call('PUT', `${space.path}/catalog/launch_allowed`, {
    blueprint_name: 'greet',
    launch_allowed: true,
  });
  const home = `${server.url()}/spaces/${space.name}`;
  const { page, button, confirm, signInWith, complaints } = await openPage(`${home}/workflows`);
  const status = page.getByRole('status', { name: 'Status' });
  await signInWith(server.token);
  await confirm('Enable');
  await page.getByRole('row', { name: /backup.*Enabled by admin@localhost/ }).waitFor();
  await expectAccessible(page);

  await page.goto(`${home}/catalog/assets/db`);
  await page.getByLabel('Name', { exact: true }).fill('orders');
  await page.getByText('Workflow: backup').click();
  await page.getByLabel('key', { exact: true }).fill('a-secret-key');
  await page.getByLabel('Cron schedules').fill('0 3 29 2 *');
  await page.getByText('$INPUT_BACKUP_KEY').waitFor({ state: 'attached' });
  expect(await page.getByRole('region', { name: 'From a script' }).textContent()).not.toContain(
    'a-secret-key',
  );
  await expectAccessible(page);
  await button('Launch').click();
  await page
    .getByRole('navigation', { name: 'Environment' })
    .getByRole('link', { name: 'Workflows' })
    .click();
  await page.getByText('Schedule: 0 3 29 2 * in UTC. Next:').waitFor();
  await page.getByText('Could not start').waitFor();

  await confirm('Edit backup', { pause: '0.1', 'Cron schedules': '0 4 29 2 *' });
  await page.getByText('Schedule: 0 4 29 2 *').waitFor();
  await confirm('Run now: backup');
  await status.getByText('Success').waitFor();
  await page.getByText('pausing 0.1', { exact: true }).waitFor();

  await page.getByRole('link', { name: 'orders' }).click();
  await page.getByRole('row', { name: /Success/ }).waitFor();
  await expectAccessible(page);
  await button('Run now: backup').click();
  await page.getByLabel('Use the saved inputs').uncheck();
  await page.getByLabel('pause', { exact: true }).fill('60');
  await button('Run').click();
  await status.getByText('In progress').waitFor();
  await page.getByText('pausing 60', { exact: true }).waitFor();
  expect(await page.getByRole('button', { name: /^(Update|Extend|End)$/ }).count()).toBe(0);
  await expectAccessible(page);
  await confirm('Cancel');
  await status.getByText('Failed').waitFor();

  await page.goto(`${home}/workflows/runs?status=Failed`);
  await page.getByRole('row', { name: /backup Failed orders By hand/ }).waitFor();
  expect(complaints).toEqual([]);
});
