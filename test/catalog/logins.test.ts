import { mkdir, readdir, readFile, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test, vi } from 'vitest';
import { createCredential, editCredential } from '../../src/access/credentials.ts';
import { removeIdleMirrors } from '../../src/catalog/mirror.ts';
import { pinOrigin } from '../../src/catalog/pins.ts';
import { connectRepository, editRepository } from '../../src/catalog/repositories.ts';
import { startGitServer } from '../support/git-server.ts';
import { createRepository } from '../support/git.ts';
import { makeKey, startSshd } from '../support/sshd.ts';
import { refusal, scratchDirectory, setUp, setUpCatalogs } from './setup.ts';

setUpCatalogs();

const TOKEN = 's3cret $(token) %s';
const unreadable = refusal('invalid', { code: 'repository_unreadable' });

async function privateRepository() {
  const repository = await createRepository({ a: '' });
  const server = await startGitServer({ infra: repository }, TOKEN);
  return { ...(await setUp()), repository, server, url: `${server.url}/team/infra.git` };
}

test('a token reaches its host, and no command line, file, row or error', async () => {
  const { catalog, space, url, work, row } = await privateRepository();
  const home = await scratchDirectory();
  const git = (await execa('which', ['git'])).stdout;
  await writeFile(join(home, '.gitconfig'), '[credential]\nhelper = store\n');
  await writeFile(join(home, 'git'), `#!/bin/sh\nGIT_TRACE=${home}/trace exec ${git} "$@"\n`, {
    mode: 0o755,
  });
  vi.stubEnv('HOME', home);
  vi.stubEnv('PATH', `${home}:${process.env.PATH ?? ''}`);

  await connectRepository(catalog, space, { name: 'infra', url, accessToken: 's3cret-but-wrong' });
  await work();
  const failed = await row('infra');
  expect(failed.error).toMatch(/No to oauth2:\*+ Authentication failed.*access_token/);
  await editRepository(catalog, space, 'infra', { accessToken: TOKEN });
  await work();
  expect(await row('infra')).toMatchObject({ status: 'connected' });

  expect(JSON.stringify([failed, await row('infra')])).not.toContain('s3cret');
  expect(await readFile(join(home, 'trace'), 'utf8')).toContain('LOGIN_PASSWORD');
  expect(await execa('grep', ['-rl', 's3cret', home, catalog.mirrorsDir], { reject: false })).toMatchObject({
    exitCode: 1,
  });
});

test("a direct URL uses its own space's login, and another space gets nothing of what was fetched", async () => {
  const { catalog, space, repository, server, url, work } = await privateRepository();
  const secret = { type: 'sourceControl' as const, username: 'ci', token: TOKEN };
  await createCredential(catalog.db.prisma, catalog.keyring, space, 'git', { secret });
  await connectRepository(catalog, space, { name: 'infra', url, credentialName: 'git' });
  await work();
  const ref = { type: 'commit' as const, name: await repository.head() };
  const pin = await pinOrigin(catalog, space, { url: url.replace('.git', ''), ref }, {});
  expect(pin).toMatchObject({ commit: ref.name });
  expect([...server.logins]).toEqual([`ci:${TOKEN}`]);

  const other = (await setUp()).space;
  await expect(pinOrigin(catalog, other, { url, ref }, {})).rejects.toMatchObject(unreadable);
  await connectRepository(catalog, other, { name: 'infra', url });
  await expect(pinOrigin(catalog, other, { store: 'infra', ref }, {})).rejects.toMatchObject(unreadable);
});

test("the logins of the server's user serve connected repositories alone", async () => {
  const { catalog, space, url, connect } = await privateRepository();
  const home = await scratchDirectory();
  await writeFile(join(home, '.gitconfig'), '[credential]\nhelper = store\n');
  await writeFile(join(home, '.git-credentials'), url.replace('//', `//ci:${encodeURIComponent(TOKEN)}@`));
  vi.stubEnv('HOME', home);
  await expect(pinOrigin(catalog, space, { url }, {})).rejects.toMatchObject(unreadable);
  expect(await connect('infra', url)).toMatchObject({ status: 'connected' });
});

test('a token follows neither a redirect nor an edit to another host', async () => {
  const { catalog, space, server, url, work, row } = await privateRepository();
  const moved = await startGitServer({ infra: url });
  await connectRepository(catalog, space, {
    name: 'infra',
    url: `${moved.url}/team/infra`,
    accessToken: TOKEN,
  });
  await work();
  expect(await row('infra')).toMatchObject({ status: 'error' });
  await editRepository(catalog, space, 'infra', { url });
  await work();
  expect(await row('infra')).toMatchObject({ status: 'error', accessToken: null });
  expect([...server.logins]).toEqual([]);
});

test.each([
  [{ url: 'git@example.com:infra', accessToken: 'a' }, 'invalid_login'],
  [{ accessToken: 'a\nhost=b' }, 'invalid_login'],
  [{ accessToken: 'a', credentialName: 'b' }, 'invalid_login'],
  [{ credentialName: 'missing' }, 'credential_not_found'],
])('refuses the login %j', async (fields, code) => {
  const { catalog, space } = await setUp();
  await expect(
    connectRepository(catalog, space, { name: 'infra', url: 'https://example.com/infra', ...fields }),
  ).rejects.toMatchObject(refusal('invalid', { code }));
});

test('an SSH key with a passphrase logs in, and the host is held to its first key', async () => {
  const { catalog, space, work, row, sync, mirrors } = await setUp();
  const { prisma } = catalog.db;
  const [repository, key] = await Promise.all([
    createRepository({ a: '' }),
    makeKey('-a', '1', '-N', 'open up'),
  ]);
  const { port } = await startSshd('git', key);
  const url = `ssh://127.0.0.1:${String(port)}${repository.path}`;
  const secret = {
    type: 'ssh' as const,
    username: 'deploy',
    privateKey: key.privateKey,
    passphrase: 'open up',
  };
  await createCredential(prisma, catalog.keyring, space, 'key', {
    secret: { ...secret, passphrase: 'wrong' },
  });
  await connectRepository(catalog, space, { name: 'infra', url, credentialName: 'key' });
  await work();
  expect((await row('infra')).error).toContain('its passphrase does not open');

  await editCredential(catalog.db, catalog.keyring, space, 'key', { secret });
  expect(await sync('infra')).toMatchObject({ error: null, syncedCommit: await repository.head() });
  for (const mirror of await mirrors()) expect(await readdir(mirror)).not.toContain('login-key');
  await expect(pinOrigin(catalog, (await setUp()).space, { url }, {})).rejects.toMatchObject(
    refusal('invalid', { message: expect.stringContaining('Permission denied') }),
  );

  const knownHosts = join(catalog.mirrorsDir, '..', 'known_hosts');
  const [host = ''] = (await readFile(knownHosts, 'utf8')).split(' ');
  await writeFile(knownHosts, `${host} ${key.publicKey}`);
  expect((await sync('infra')).error).toContain("known_hosts in the server's data directory");
});

test("a host that the server's user has pinned is held to that key, whatever was accepted before", async () => {
  const { catalog, space, work, row, sync } = await setUp();
  const [repository, key, home] = await Promise.all([
    createRepository({ a: '' }),
    makeKey(),
    scratchDirectory(),
  ]);
  const sshd = await startSshd('git', key);
  const url = `ssh://deploy@127.0.0.1:${String(sshd.port)}${repository.path}`;
  const knownHosts = join(home, '.ssh', 'known_hosts');
  const pin = (line: string) => writeFile(knownHosts, `${sshd.hostKey.host} ${line}\n`);
  const refused = /HOST IDENTIFICATION HAS CHANGED.*known_hosts of the server's user/;
  await mkdir(join(home, '.ssh'));
  vi.stubEnv('HOME', home);
  const secret = { type: 'ssh' as const, privateKey: key.privateKey };
  await createCredential(catalog.db.prisma, catalog.keyring, space, 'key', { secret });

  await pin(key.publicKey);
  await connectRepository(catalog, space, { name: 'infra', url, credentialName: 'key' });
  await work();
  expect((await row('infra')).error).toMatch(refused);
  await expect(pinOrigin(catalog, (await setUp()).space, { url }, {})).rejects.toThrow('HAS CHANGED');

  await writeFile(knownHosts, '');
  expect(await sync('infra')).toMatchObject({ error: null });
  await pin(key.publicKey);
  await execa('ssh-keygen', ['-H', '-f', knownHosts]);
  expect((await sync('infra')).error).toMatch(refused);
  await writeFile(knownHosts, `@cert-authority ${sshd.hostKey.host} ${key.publicKey}`);
  expect((await sync('infra')).error).toContain('Host key verification failed');
  await writeFile(knownHosts, `@revoked * ${sshd.hostKey.type} ${sshd.hostKey.key}\n`);
  expect((await sync('infra')).error).toContain('REVOKED');

  const next = await sshd.changeHostKey();
  await pin(`${next.type} ${next.key}`);
  expect(await sync('infra')).toMatchObject({ error: null });
});

test('the mirror of a direct URL goes after a month without use', async () => {
  const { catalog, space, url, mirrors } = await privateRepository();
  await pinOrigin(catalog, space, { url, token: encodeURIComponent(TOKEN) }, {});
  await removeIdleMirrors(catalog);
  expect(await mirrors()).toHaveLength(1);
  for (const mirror of await mirrors()) await utimes(mirror, 0, 0);
  await removeIdleMirrors(catalog);
  expect(await mirrors()).toEqual([]);
});
