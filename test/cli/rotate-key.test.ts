import { copyFile, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startInstance } from '../../src/cli/instance.ts';
import { replaceKeyFile } from '../../src/cli/key-files.ts';
import { rotateKey } from '../../src/cli/rotate-key.ts';
import { readSettings } from '../../src/cli/settings.ts';
import { connectTo } from '../support/client.ts';
import { createTestDatabase } from '../support/database.ts';
import { spawnGrainyard } from '../support/processes.ts';
import { temporaryDirectory } from '../support/server.ts';

test('one command replaces a generated key, and finishes what a crash left', async () => {
  const dataDir = await temporaryDirectory();
  const env = { DATABASE_URL: await createTestDatabase(), GRAINYARD_ADMIN_TOKEN: 'a-token-for-this-test' };
  const settings = readSettings({ dataDir, port: '0', concurrency: '0', logLevel: 'silent' }, env);
  const keyIn = (name: string) => readFile(join(dataDir, name), 'utf8');
  let instance = await startInstance(settings);
  onTestFinished(() => instance.close());
  const { call } = connectTo(() => instance.url, env.GRAINYARD_ADMIN_TOKEN);
  await call('POST', '/api/settings/parameters', { name: 'before', value: 'first' });
  await expect(rotateKey(settings)).rejects.toMatchObject({ problems: [{ code: 'data_directory_in_use' }] });
  await instance.close();
  const old = await keyIn('secret-key');

  // One crash after the old key was copied, and another after the new one was written.
  await copyFile(join(dataDir, 'secret-key'), join(dataDir, 'secret-key.previous'));
  await replaceKeyFile(dataDir);
  const next = await keyIn('secret-key');
  instance = await startInstance(settings);
  await call('POST', '/api/settings/parameters', { name: 'between', value: 'second' });
  await instance.close();

  expect(await spawnGrainyard(['rotate-key', '--data-dir', dataDir], env)).toMatchObject({
    exitCode: 0,
    stderr: '',
  });
  const files = (await readdir(dataDir)).filter((name) => name.startsWith('secret-key')).sort();
  expect(files).toEqual(['secret-key', expect.stringContaining('retired')]);
  expect(await Promise.all(files.map(keyIn))).toEqual([next, old]);
  expect(next).not.toBe(old);
  instance = await startInstance(settings);
  expect((await call('GET', '/api/settings/parameters')).map(({ value }) => value)).toEqual([
    'first',
    'second',
  ]);
});
