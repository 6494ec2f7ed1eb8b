import { expect, test } from 'vitest';
import { blueprint, shellGrain } from '../support/client.ts';
import { startTestServer } from '../support/server.ts';

const server = await startTestServer();

test('a repository whose first file is 40 MiB of zeros deploys', async () => {
  const files = [{ source: 'assets', path: '0.img' }];
  const space = await server.createSpace({
    '0.img': Buffer.alloc(40 * 2 ** 20),
    'blueprints/zeros.yaml': blueprint({ grains: { count: shellGrain('wc -c 0.img', { files }) } }),
  });
  const environment = await space.launch('zeros');
  expect((await environment.settled()).computed_status).toBe('Active');
  expect(await environment.log('count')).toContain('41943040 0.img');
});
