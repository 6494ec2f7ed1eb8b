import { writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { chooseServer } from '../../../src/cli/session/remote.ts';
import { temporaryDirectory } from '../../support/server.ts';

const dataDir = await temporaryDirectory();
await writeFile(`${dataDir}/admin-token`, 'admin\n');

test('the admin token is the default for this machine, and goes to no other', async () => {
  expect(await chooseServer({ dataDir }, { GRAINYARD_PORT: '9000' })).toEqual({
    url: 'http://127.0.0.1:9000/',
    token: 'admin',
    space: 'default',
  });
  const elsewhere = { dataDir, url: 'https://example.com' };
  await expect(chooseServer(elsewhere, { GRAINYARD_ADMIN_TOKEN: 'admin' })).rejects.toThrow('no token for');
  expect(await chooseServer(elsewhere, { GRAINYARD_TOKEN: 'own', GRAINYARD_SPACE: 'team' })).toMatchObject({
    token: 'own',
    space: 'team',
  });
});

test.each([{ GRAINYARD_URL: 'https://me:hidden@example.com' }, { GRAINYARD_TOKEN: 'hidden\ntoken' }])(
  '%j is refused without being repeated',
  async (env) => {
    await expect(chooseServer({ dataDir }, env)).rejects.toThrow(/^(?!.*hidden)/s);
  },
);
