import { expect, onTestFinished, test } from 'vitest';
import { startChoiceServer } from '../inputs/choice-server.ts';
import { blueprint, shellGrain } from '../support/client.ts';
import { startTestServer } from '../support/server.ts';
import { expectAccessible, openPage } from './browser.ts';

const fromSource = { type: 'input-source', 'source-name': 'cmdb' };
const web = blueprint({
  inputs: {
    cloud: { 'allowed-values': ['aws', 'azure'] },
    region: { ...fromSource, overrides: [{ path: '/regions/{{ .inputs.cloud }}' }] },
    hosts: {
      ...fromSource,
      overrides: [{ path: '/hosts' }, { query: 'q={{ value }}' }],
      searchable: true,
      style: 'multi-select',
    },
    data: { type: 'file', 'allowed-formats': ['txt'] },
  },
  grains: {
    a: shellGrain('echo {{ .inputs.region }} {{ .inputs.hosts }} $(cat "$DATA"/*)', {
      'workspace-directories': [{ source: { name: 'DATA', store: 'env-storage/{{ .inputs.data }}' } }],
    }),
  },
});

test('an admin adds a source, then launches and updates with its choices and a file', async () => {
  const [server, cmdb] = await Promise.all([startTestServer(), startChoiceServer()]);
  onTestFinished(cmdb.close);
  await server.call('PUT', '/api/settings/webhooks', { allowed_targets: ['127.0.0.1'] });
  const space = await server.createSpace({ 'blueprints/web.yaml': web });
  const { page, button, signInWith, complaints } = await openPage(`${server.url()}/account/input-sources`);
  const dialog = page.getByRole('dialog');
  const field = (label: string) => page.getByLabel(label, { exact: true });
  async function pick(name: string) {
    await field('data').setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(`in ${name}`) });
    await page.getByRole('status').getByText(name).waitFor();
  }

  await signInWith(server.token);
  await button('Add input source').click();
  await field('Name').fill('cmdb');
  await field('Server').fill(cmdb.url);
  await field('JSON path of the values').fill('$.items[*].id');
  await field('JSON path of the labels').fill('$.items[*].name');
  for (const box of ['override path', 'override query', 'Every space']) await dialog.getByLabel(box).check();
  await expectAccessible(page);
  await dialog.getByRole('button').last().click();
  await page.getByRole('rowheader', { name: 'cmdb' }).waitFor();

  await page.goto(`${server.url()}/spaces/${space.name}/catalog`);
  await page.getByRole('link', { name: 'web', exact: true }).first().click();
  await page.getByText('Give cloud a value first.').waitFor();
  await field('cloud').selectOption({ label: 'aws' });
  await field('region').selectOption({ label: 'Ireland' });
  await field('Search the choices of hosts').fill('web');
  await field('web2').check();
  await pick('first.txt');
  await expectAccessible(page);
  await button('Launch').click();
  await page.waitForURL(/environments\/\w+/);
  const environment = server.environmentAt(space.path, /environments\/(\w+)/.exec(page.url())?.[1] ?? '');
  await environment.settled();
  expect(await environment.log('a')).toContain('eu-west-1 ["web2"] in first.txt');

  await button('Update').click();
  await dialog.getByText('first.txt').waitFor();
  await field('cloud').selectOption({ label: 'azure' });
  await field('region').selectOption({ label: 'Netherlands' });
  await pick('second.txt');
  await dialog.getByRole('button', { name: 'Preview' }).click();
  await dialog.getByRole('button', { name: /^Apply/ }).click();
  await expect.poll(() => environment.log('a')).toContain('westeurope ["web2"] in second.txt');
  // The plan gets 422 while inputs are missing.
  expect(complaints.filter((text) => !text.includes('422'))).toEqual([]);
});
