import { expect, test } from 'vitest';
import { connectTo } from '../support/client.ts';
import { spawnGrainyard, startServerProcess } from '../support/processes.ts';
import { temporaryDirectory } from '../support/server.ts';

test('an admin is made from the command line, while the server runs and while it does not', async () => {
  const env = { GRAINYARD_DATA_DIR: await temporaryDirectory(), GRAINYARD_CONCURRENCY: '0' };
  const server = await startServerProcess(env);
  const recover = async (email: string) =>
    /Password: (\S+)/.exec(String((await spawnGrainyard(['recover', email], env)).stdout))?.[1];
  const roleOf = async (email: string, password?: string) => {
    const { access_token } = await server.call('POST', '/api/accounts/any/login', { email, password });
    return (await connectTo(server.url, access_token).call('GET', '/api/accounts/me')).account_role;
  };

  expect(await roleOf('first@example.com', await recover('First@example.com'))).toBe('Admin');
  await server.kill('SIGTERM');
  const password = await recover('second@example.com');
  await server.start();
  expect(await roleOf('second@example.com', password)).toBe('Admin');
  expect((await server.call('GET', '/api/settings/audit?action=recoverAccess')).entries).toHaveLength(2);
  await server.kill('SIGTERM');
});
