import { afterAll, expect, test, vi } from 'vitest';
import { ansibleGrain, blueprint, shellGrain } from '../../support/client.ts';
import { grainyard } from '../../support/command-line.ts';
import { startTestServer } from '../../support/server.ts';

const server = await startTestServer();
const space = await server.createSpace({
  'ping.yaml': '- { hosts: all, gather_facts: false, tasks: [{ debug: { msg: up } }] }',
  'blueprints/db.yaml': blueprint({
    grains: {
      server: ansibleGrain('ping.yaml', {
        'inventory-file': { all: { hosts: { web: { ansible_connection: 'local' } } } },
      }),
    },
  }),
  'blueprints/report.yaml': blueprint({
    workflow: { scope: 'space' },
    inputs: { code: { default: '0' } },
    outputs: { code: { value: '{{ .inputs.code }}' } },
    grains: { job: shellGrain('echo counting; test {{ .inputs.code }} = 0') },
  }),
  'blueprints/restart.yaml': blueprint({
    workflow: { scope: 'env_resource', 'resource-types': 'ansible_host' },
    outputs: { host: { value: '{{ .bindings.resource_id }}' } },
    grains: { job: shellGrain('true') },
  }),
});
vi.stubEnv('GRAINYARD_TOKEN', server.token);
afterAll(() => vi.unstubAllEnvs());
const run = (...words: string[]) => grainyard(...words, '--url', server.url(), '--space', space.name);

test('a run shows its log, prints its outputs, and exits with its result', async () => {
  const good = await run('start', 'report');
  expect(good).toMatchObject({ code: 0, stdout: 'code: 0\n' });
  expect(good.stderr).toContain('counting');
  expect(await run('start', 'report', '-i', 'code=1')).toMatchObject({ code: 1, stdout: '' });
  expect(await run('launch', 'report', '--name', 'weekly', '--wait')).toMatchObject({
    code: 0,
    stdout: 'code: 0\n',
  });
  expect((await run('status', 'weekly')).stdout).toContain('It is a run of a workflow, started by hand.');
  expect((await run('enable', 'report')).stderr).toContain('needs no enabling');
  expect((await run('start', 'db')).stderr).toContain('"db" is no workflow');
});

test('a bound workflow is enabled, run on a resource, listed and disabled', async () => {
  const db = await space.launch('db', {}, { environment_name: 'orders' });
  await db.settled();
  const start = ['start', 'restart', 'orders', '--resource', 'web'];
  expect((await run(...start)).stderr).toContain('"grainyard enable"');
  await run('enable', 'restart');
  expect((await run('workflows')).stdout).toMatch(
    /restart +assets +env_resource +manual +enabled by admin@localhost/,
  );
  expect(await run(...start)).toMatchObject({ code: 0, stdout: 'host: web\n' });
  expect((await run('workflows', 'orders')).stdout).toMatch(/restart +env_resource +manual +Success/);
  expect(JSON.parse((await run('runs', '--environment', 'orders', '--json')).stdout)).toMatchObject([
    { workflow: 'restart', status: 'Success', environment_id: db.id },
  ]);
  expect((await run('disable', 'restart')).stdout).toBe('restart is disabled.\n');
});
