import { readFile, rm } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { startInstance } from '../../src/cli/instance.ts';
import { readSettings } from '../../src/cli/settings.ts';
import { blueprint, connectTo, shellGrain } from '../support/client.ts';
import { createDatabase, query } from '../support/database.ts';
import { startTestServer, temporaryDirectory } from '../support/server.ts';
import { postgresClient } from '../support/tools.ts';

const manual = await readFile('docs/operating/backup.md', 'utf8');

/** Runs the commands under these headings of the manual, in one shell. */
async function follow(headings: string[], cwd: string, env: Record<string, string>) {
  const blocks = headings.map((heading) => /```sh\n(.*?)```/s.exec(manual.split(`### ${heading}\n`)[1])![1]);
  const PATH = [postgresClient, process.env.PATH].filter(Boolean).join(delimiter);
  await execa('sh', ['-ec', blocks.join('')], { cwd, env: { PATH, ...env }, extendEnv: false });
}

const listHeld = async (client) => (await client.call('GET', '/api/settings/restore')).environments;

/** Its teardown needs a file of a repository that is gone, and an output. */
async function launchLive(client: ReturnType<typeof connectTo>) {
  const deploy = { name: 'make', command: 'export ID=thing-7', outputs: ['ID'] };
  const space = await client.createSpace({
    'remove.sh': 'echo "removed $1"',
    'blueprints/app.yaml': blueprint({
      grains: {
        app: shellGrain(deploy, {
          destroy: 'sh remove.sh {{ .grains.app.outputs.ID }}',
          files: [{ path: 'remove.sh' }],
        }),
      },
    }),
  });
  const live = await space.launch('app', {}, { duration: 'PT1H' });
  expect((await live.settled()).computed_status).toBe('Active');
  await rm(space.repository.path, { recursive: true });
  return async function expectToEndOn(restored: ReturnType<typeof connectTo>) {
    const environment = restored.environmentAt(space.path, live.id);
    expect(await listHeld(restored)).toMatchObject([{ id: live.id, end_held: true, runs_held: false }]);
    expect((await environment.end()).computed_status).toBe('Ended');
    expect(await environment.log('app')).toContain('removed thing-7');
  };
}

async function restoreDump(directory: string, secretKey: string) {
  const databaseUrl = await createDatabase();
  await follow(['Restore a dump'], directory, { DATABASE_URL: databaseUrl });
  return startTestServer({ databaseUrl, secretKey });
}

async function startEmbedded(dataDir: string) {
  const instance = await startInstance(readSettings({ dataDir, port: '0', logLevel: 'error' }, {}));
  onTestFinished(() => instance.close());
  const read = async (name: string) => (await readFile(join(dataDir, name), 'utf8')).trim();
  return {
    ...instance,
    ...connectTo(() => instance.url, await read('admin-token')),
    secretKey: await read('secret-key'),
  };
}

test('a dump, restored into an empty installation as the manual says, can end a live environment', async () => {
  const [server, directory] = [await startTestServer(), await temporaryDirectory()];
  const expectToEndOn = await launchLive(server);
  await follow(['Dump the database'], directory, { DATABASE_URL: server.options.databaseUrl });
  await expectToEndOn(await restoreDump(directory, server.options.secretKey));
});

test('so can a dump of the embedded Postgres, and a copy of its data directory', async () => {
  const directory = await temporaryDirectory();
  const [old, empty] = ['old data', 'new data'].map((name) => ({
    GRAINYARD_DATA_DIR: join(directory, name),
  }));
  const server = await startEmbedded(old.GRAINYARD_DATA_DIR);
  const expectToEndOn = await launchLive(server);
  await follow(['Reach the embedded Postgres', 'Dump the database'], directory, old);
  await server.close();
  const again = await startEmbedded(old.GRAINYARD_DATA_DIR);
  expect(await listHeld(again)).toEqual([]);
  await again.close();
  await follow(['Copy the data directory'], directory, old);
  await rm(old.GRAINYARD_DATA_DIR, { recursive: true });

  await follow(['Restore a data directory'], directory, empty);
  await expectToEndOn(await startEmbedded(empty.GRAINYARD_DATA_DIR));
  await expectToEndOn(await restoreDump(directory, server.secretKey));
});

const files = {
  'blueprints/app.yaml': blueprint({ grains: { app: shellGrain('true', { destroy: 'true' }) } }),
};

test('after a restore, overdue ends and queued runs wait until an admin lets them go', async () => {
  const [server, directory] = [await startTestServer(), await temporaryDirectory()];
  const space = await server.createSpace(files);
  const launchOverdue = () => space.launch('app', {}, { environment_name: 'overdue', duration: 'PT1H' });
  const launched = [await launchOverdue(), await launchOverdue()];
  for (const environment of launched) await environment.settled();
  await server.restart({ concurrency: 0 });
  launched.push(await space.launch('app'));
  await follow(['Dump the database'], directory, { DATABASE_URL: server.options.databaseUrl });

  const databaseUrl = await createDatabase();
  await follow(['Restore a dump'], directory, { DATABASE_URL: databaseUrl });
  await query(databaseUrl, `UPDATE environments SET scheduled_end_at = now() WHERE name = 'overdue'`);
  const restored = await startTestServer({ databaseUrl, secretKey: server.options.secretKey });
  const [overdue, extended, queued] = launched.map(({ id }) => restored.environmentAt(space.path, id));

  // A new environment is not held. By its scheduled end, the sweep and the agent have had their turn.
  const { id } = await restored.call('POST', `${space.path}/environments`, { blueprint_name: 'app' });
  const fresh = restored.environmentAt(space.path, id);
  await fresh.settled();
  await restored.sql(`UPDATE environments SET scheduled_end_at = now() WHERE id = '${id}'`);
  await expect.poll(async () => (await fresh.details()).computed_status).toBe('Ended');
  expect(await overdue.details()).toMatchObject({
    computed_status: 'Active',
    state: { warnings: [{ code: 'end_held_after_restore' }] },
  });
  expect(await queued.runs()).toMatchObject([{ status: 'queued', waiting: { code: 'held_after_restore' } }]);

  await restored.call('PUT', `${extended.path}/extend`, { duration: 'P30D' });
  await restored.call('POST', '/api/settings/restore/resume');
  expect((await queued.settled()).computed_status).toBe('Active');
  await expect.poll(async () => (await overdue.details()).computed_status).toBe('Ended');
  expect((await extended.details()).computed_status).toBe('Active');
  await restored.restart();
  expect(await listHeld(restored)).toEqual([]);
});

test('a database that is rewound in place is noticed by the count in the data directory', async () => {
  const server = await startTestServer();
  const environment = await (await server.createSpace(files)).launch('app', {}, { duration: 'PT1H' });
  await environment.settled();
  await server.restart();
  expect(await listHeld(server)).toEqual([]);
  await server.sql('UPDATE installation SET checks = 0');
  await expect.poll(() => listHeld(server)).toMatchObject([{ id: environment.id }]);
});
