import { expect, test } from 'vitest';
import { blueprint, shellGrain } from '../support/client.ts';
import { startTestServer } from '../support/server.ts';
import { pathWithTerraform, requireTool } from '../support/tools.ts';

const server = await startTestServer({ env: { ...process.env, PATH: pathWithTerraform } });

const terraformFiles = (main: string, spec: object) => ({
  'module/main.tf': main,
  'blueprints/app.yaml': blueprint({
    grains: { vm: { kind: 'terraform', spec: { source: { path: 'module' }, ...spec } } },
  }),
  'blueprints/plain.yaml': blueprint({ grains: { app: shellGrain('true', { destroy: 'true' }) } }),
});

test('the state of a grain that is never torn down outlasts retention, and keeps its space', async () => {
  requireTool('terraform');
  const space = await server.createSpace(
    terraformFiles('resource "terraform_data" "vm" {}', { mode: 'no-termination' }),
  );
  const [lasting, plain] = [await space.launch('app'), await space.launch('plain')];
  for (const environment of [lasting, plain]) await environment.settled().then(() => environment.end());
  await server.sql(`UPDATE environments SET ended_at = ended_at - interval '10 days'`);
  await server.restart({ keepEnvironmentDays: 5 });

  await expect.poll(async () => (await server.request('GET', plain.path)).status).toBe(404);
  expect(await server.call('GET', `${lasting.path}/states`)).toMatchObject({ states: [{ grain: 'vm' }] });
  expect((await server.request('DELETE', space.path)).status).toBe(409);
});

test('a space with a released environment is removed only by force', async () => {
  const space = await server.createSpace(terraformFiles('', {}));
  const environment = await space.launch('plain');
  await environment.settled();
  await server.call('DELETE', `${environment.path}/release`);

  const { status, body } = await server.request('DELETE', space.path);
  expect([status, body.errors]).toMatchObject([
    409,
    [{ code: 'space_holds_state', message: expect.stringContaining(environment.id) }],
  ]);
  await server.call('DELETE', `${space.path}?force=true`);
});

test('retries run out although each attempt is approved', async () => {
  requireTool('terraform');
  const main = 'resource "terraform_data" "vm" {\n provisioner "local-exec" { command = "false" }\n}';
  const space = await server.createSpace(terraformFiles(main, { 'auto-approve': false, retries: 1 }));
  const environment = await space.launch('app');
  for (const attempt of [0, 1]) {
    expect((await environment.settled()).computed_status).toBe('Awaiting');
    const { approvals } = await server.call('GET', `${environment.path}/approvals`);
    expect(approvals).toHaveLength(attempt + 1);
    const { id } = approvals.find(({ status }) => status === 'pending');
    await server.call('POST', `${environment.path}/approvals/${id}`, { decision: 'approve' });
  }
  expect((await environment.settled()).computed_status).toBe('Active With Error');
});
