import { symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, inject, test } from 'vitest';
import { createLog } from '../../src/cli/log.ts';
import { findInstalled } from '../../src/grains/sdk/tool.ts';
import { blueprint, shellGrain } from '../support/client.ts';
import { query } from '../support/database.ts';
import { startTestServer, temporaryDirectory, type TestServer } from '../support/server.ts';
import { transport } from '../support/tools.ts';

const PATIENT = { timeout: 30_000, interval: 100 };
const lines: Record<string, unknown>[] = [];
let server: TestServer;
let space: Awaited<ReturnType<TestServer['createSpace']>>;
let bin: string;

const metrics = async () => (await server.call('GET', '/metrics')).split('\n');
const readiness = async () => {
  const { status, body } = await server.request('GET', '/readyz', undefined, { authorization: '' });
  return [status, body.status];
};

async function install(program: string) {
  const [{ file }] = await findInstalled({ program }, '/usr/local/bin:/usr/bin:/bin:' + process.env.PATH);
  await symlink(file, join(bin, program));
}

beforeAll(async () => {
  bin = await temporaryDirectory();
  await install('python3');
  const log = createLog('info', { write: (line) => lines.push(JSON.parse(line)) });
  server = await startTestServer({ log, env: { PATH: bin }, isolation: 'off', leaseSeconds: 4 });
  const withPath = (command: string) =>
    blueprint({ grains: { g: shellGrain(command, { 'env-vars': [{ PATH: process.env.PATH }] }) } });
  space = await server.createSpace({
    'blueprints/plain.yaml': blueprint({ grains: { g: shellGrain('true') } }),
    'blueprints/own-path.yaml': withPath('true'),
    'blueprints/gated.yaml': withPath(`until [ -e ${bin}/gate ]; do sleep 0.1; done`),
  });
});

test('a run waits for its tool, which the agent notices without a restart; a PATH of its own counts', async () => {
  const plain = await space.launch('plain');
  expect((await (await space.launch('own-path')).settled()).computed_status).toBe('Active');
  const waiting = { code: 'tool_missing', message: 'The agent "default" has no bash.' };
  expect(await plain.runs()).toMatchObject([{ status: 'queued', waiting }]);
  expect((await plain.details()).state.grains).toMatchObject([{ waiting }]);
  expect(await metrics()).toEqual(
    expect.arrayContaining([
      'grainyard_environments{status="launching"} 1',
      'grainyard_environments{status="ended"} 0',
      'grainyard_runs{status="succeeded"} 1',
      'grainyard_queue_depth{agent="default"} 1',
      'grainyard_agent_slots{agent="default"} 8',
      'grainyard_http_request_duration_seconds_count{method="POST",route="/api/spaces/:space/environments",status="202"} 2',
      expect.stringMatching(/^grainyard_queue_oldest_wait_seconds\{agent="default"\} \d+\.\d/),
      expect.stringMatching(/^process_resident_memory_bytes \d/),
    ]),
  );

  await writeFile(join(bin, 'terraform-1.5.7'), '', { mode: 0o755 });
  await writeFile(join(bin, 'tofu'), '', { mode: 0o644 });
  await install('bash');
  await expect.poll(plain.runs, PATIENT).toMatchObject([{ status: 'succeeded' }]);
  expect((await plain.runs())[0]).not.toHaveProperty('waiting');
  await expect
    .poll(async () => (await server.call('GET', '/api/settings/agents'))[0].processes[0].tools, PATIENT)
    .toEqual([
      { name: 'bash', path: join(bin, 'bash'), version: expect.stringMatching(/^\d+\.\d+/) },
      { name: 'terraform', path: join(bin, 'terraform-1.5.7'), version: '1.5.7' },
    ]);
});

test('metrics need the token', async () => {
  expect((await server.request('GET', '/metrics', undefined, { authorization: '' })).status).toBe(401);
});

test('a reply names its request, and the log has that id with the environment and the run', async () => {
  const { headers } = await server.request('POST', `${space.path}/environments/e1/runs/r1/cancel`);
  await expect
    .poll(() => lines.filter((line) => line.request === headers.get('x-request-id')))
    .toMatchObject([{ environment: 'e1', run: 'r1', method: 'POST', status: 404 }]);
  expect((await server.request('GET', '/api/spaces/%E0%A4%A')).headers.get('x-request-id')).toHaveLength(36);
  expect(JSON.stringify(lines)).not.toContain('listening');
});

test('without the database the server is unready, and still gives metrics', async () => {
  expect(await readiness()).toEqual([200, 'ok']);
  const name = new URL(server.options.databaseUrl).pathname.slice(1);
  const limit = (connections: boolean) =>
    query(inject('postgresUrl'), `ALTER DATABASE ${name} ALLOW_CONNECTIONS ${connections}`);
  await limit(false);
  try {
    await query(
      inject('postgresUrl'),
      `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '${name}'`,
    );
    await expect.poll(readiness, PATIENT).toEqual([503, 'database_unavailable']);
    expect(await metrics()).toContain('grainyard_database_up 0');
  } finally {
    await limit(true);
  }
  await expect.poll(readiness, PATIENT).toEqual([200, 'ok']);
});

test.skipIf(transport === 'http')('while it drains, the server is unready but answers', async () => {
  const gated = await space.launch('gated');
  await expect.poll(gated.runs, PATIENT).toMatchObject([{ status: 'running' }]);
  const restarting = server.restart();
  expect(await readiness()).toEqual([503, 'shutting_down']);
  await writeFile(join(bin, 'gate'), '');
  await restarting;
  expect(await gated.runs()).toMatchObject([{ status: 'succeeded' }]);
});
