import { readFile, stat } from 'node:fs/promises';
import { expect, test, vi } from 'vitest';
import { loginFileOf } from '../../../src/cli/session/logins.ts';
import { chooseServer } from '../../../src/cli/session/remote.ts';
import { connectTo } from '../../support/client.ts';
import { grainyard } from '../../support/command-line.ts';
import { addUser } from '../../support/people.ts';
import { startTestServer, temporaryDirectory } from '../../support/server.ts';

const APPROVE = '/api/accounts/terminal/approve';
const server = await startTestServer({ concurrency: 0 });
const user = await addUser(server, { default: 'Space Member' });
const dataDir = await temporaryDirectory();
vi.stubEnv('GRAINYARD_URL', server.url());
vi.stubEnv('GRAINYARD_DATA_DIR', dataDir);

test('a login serves later commands for that server only, until a logout ends it', async () => {
  const login = grainyard('login', '--no-browser');
  const code = await vi.waitFor(
    () => /(\w{4}-){3}\w{4}/.exec(String(vi.mocked(process.stderr).write.mock.calls))![0],
    60_000,
  );
  await user.call('POST', APPROVE, { code: code.toLowerCase() });
  expect((await login).stdout).toContain(user.email);
  const file = loginFileOf(dataDir, new URL(server.url()));
  expect((await stat(file)).mode & 0o777).toBe(0o600);
  const terminal = connectTo(server.url, (await readFile(file, 'utf8')).trim());
  expect((await grainyard('list')).code).toBe(0);
  await expect(chooseServer({ dataDir, url: `${server.url()}/other` }, {})).rejects.toThrow('no token');

  expect((await grainyard('logout', '--json')).json().ended).toBe(true);
  expect((await terminal.request('GET', '/api/accounts/me')).status).toBe(401);
  expect((await grainyard('logout', '--json')).json().ended).toBe(false);
});

test('a token is given once, after approval, and lasts no longer than the login that approved it', async () => {
  const collect = () => server.call('POST', '/api/accounts/terminal/collect', { secret: 's'.repeat(32) });
  const { code, token } = await collect();
  expect(token).toBeUndefined();
  expect((await user.request('POST', APPROVE, { code: `0${code.slice(1)}` })).status).toBe(422);
  await server.sql("UPDATE tokens SET expires_at = now() + interval '100 seconds'");
  await user.call('POST', APPROVE, { code });
  const given = (await Promise.all([collect(), collect()])).flatMap((reply) => reply.token ?? []);
  expect(given).toHaveLength(1);
  expect(given[0].expires_in).toBeLessThanOrEqual(100);
});
