import { readFile, rm } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { startInstance } from '../../src/cli/instance.ts';
import { readSettings } from '../../src/cli/settings.ts';
import { blueprint, connectTo, shellGrain } from '../support/client.ts';
import { createDatabase } from '../support/database.ts';
import { startTestServer, temporaryDirectory } from '../support/server.ts';
import { postgresClient } from '../support/tools.ts';

const manual = await readFile('docs/operations.md', 'utf8');

/** Runs the commands under these headings of the manual, in one shell. */
async function follow(headings: string[], cwd: string, env: Record<string, string>) {
  const blocks = headings.map((heading) => /```sh\n(.*?)```/s.exec(manual.split(`### ${heading}\n`)[1])![1]);
  const PATH = [postgresClient, process.env.PATH].filter(Boolean).join(delimiter);
  await execa('sh', ['-ec', blocks.join('')], { cwd, env: { PATH, ...env }, extendEnv: false });
}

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
  const live = await space.launch('app');
  expect((await live.settled()).computed_status).toBe('Active');
  await rm(space.repository.path, { recursive: true });
  return async function expectToEndOn(restored: ReturnType<typeof connectTo>) {
    const environment = restored.environmentAt(space.path, live.id);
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
  await follow(['Copy the data directory'], directory, old);
  await rm(old.GRAINYARD_DATA_DIR, { recursive: true });

  await follow(['Restore a data directory'], directory, empty);
  await expectToEndOn(await startEmbedded(empty.GRAINYARD_DATA_DIR));
  await expectToEndOn(await restoreDump(directory, server.secretKey));
});
