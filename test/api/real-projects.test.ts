import { readFile, symlink } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ansibleGrain, blueprint, exporting, playbook, shellGrain } from '../support/client.ts';
import { startGitServer } from '../support/git-server.ts';
import { createRepository } from '../support/git.ts';
import { startReceiver } from '../support/receiver.ts';
import { startTestServer, temporaryDirectory } from '../support/server.ts';
import { requireTool } from '../support/tools.ts';

const server = await startTestServer();
const printing = (file: string, store?: string) =>
  blueprint({
    grains: {
      it: shellGrain(`cat "$TREE/${file}"`, {
        'workspace-directories': [{ source: { name: 'TREE', store } }],
      }),
    },
  });

async function logOf(space, name = 'it') {
  const environment = await space.launch(name);
  await environment.settled();
  return environment.log('it');
}

test('a file under Git LFS has its content, or the launch says that git-lfs is missing', async () => {
  const gitLfs = requireTool('git-lfs/bin/git-lfs');
  const bin = await temporaryDirectory();
  await symlink(gitLfs, join(bin, 'git-lfs'));
  const PATH = [bin, process.env.PATH].join(delimiter);
  const space = await server.createSpace({ '.gitattributes': '*.bin filter=lfs -text\n' });
  const { stdout: pointer } = await execa(gitLfs, ['clean'], {
    cwd: space.repository.path,
    input: 'the content',
    stripFinalNewline: false,
  });
  await space.repository.commit({ 'large.bin': pointer, 'blueprints/it.yaml': printing('large.bin') });
  await server.call('POST', `${space.path}/repositories/assets/update`);
  onTestFinished(() => void vi.unstubAllEnvs());

  const gitAlone = await temporaryDirectory();
  await symlink((await execa('which', ['git'])).stdout, join(gitAlone, 'git'));
  vi.stubEnv('PATH', gitAlone);
  await expect(space.launch('it')).rejects.toThrow('git_lfs_missing');
  vi.stubEnv('PATH', PATH);
  expect(await logOf(space)).toContain('the content');
});

test("a submodule whose URL has a user gets its repository's login", async () => {
  const [inner, outer] = [
    await createRepository({ file: 'from within' }),
    await createRepository({ README: '' }),
  ];
  const { url, host } = await startGitServer({ inner, outer }, 'the-token');
  await outer.commit({
    '.gitmodules': `[submodule "inner"]\npath = inner\nurl = http://org@${host}/team/inner\n`,
  });
  await outer.git('update-index', '--add', '--cacheinfo', `160000,${await inner.head()},inner`);
  await outer.git('commit', '--message=Add it');
  const space = await server.createSpace({ 'blueprints/it.yaml': printing('inner/file', 'outer') });
  await server.call('POST', `${space.path}/repositories`, {
    repository_name: 'outer',
    repository_url: `${url}/team/outer`,
    access_token: 'the-token',
  });
  expect(await logOf(space)).toContain('from within');
});

test('blueprints are found in a folder marked .blueprints', async () => {
  const space = await server.createSpace({
    'ops/.blueprints': '',
    'ops/it.yaml': printing('file'),
    file: 'found',
  });
  expect(await logOf(space)).toContain('found');
});

test('an input chooses the parameter that lists the choices of another', async () => {
  const inputs = { cloud: {}, region: { type: 'parameter', 'parameter-name': '{{ .inputs.cloud }}-list' } };
  const space = await server.createSpace({
    'blueprints/it.yaml': blueprint({ inputs, grains: { it: shellGrain('true') } }),
  });
  await server.call('POST', `${space.path}/settings/parameters`, { name: 'aws-list', value: 'north, south' });
  await space.launch('it', { cloud: 'aws', region: 'south' });
  await expect(space.launch('it', { cloud: 'aws', region: 'west' })).rejects.toThrow('must be one of');
  await expect(space.launch('it', { cloud: 'other', region: 'south' })).rejects.toThrow(
    'no values to choose from',
  );
});

test('after a rekey, the hint says to move the commit, and that ends the environment', async () => {
  const authentication = ['vault'];
  const vault = await readFile(new URL('../../examples/vault/vars/recipe.vault', import.meta.url));
  const opening = playbook({ include_vars: 'secrets.yml' }, exporting({}));
  const grains = {
    first: ansibleGrain('play.yml', { authentication, 'on-destroy': { source: { path: 'play.yml' } } }),
    second: ansibleGrain('play.yml', { authentication }, 'first'),
  };
  const space = await server.createSpace({
    'secrets.yml': vault,
    'play.yml': opening,
    'blueprints/it.yaml': blueprint({ grains }),
  });
  const store = `${space.path}/settings/credentialstore`;
  await server.call('POST', store, {
    name: 'vault',
    cloud_type: 'vault',
    credential_data: { password: 'open sesame' },
  });
  const environment = await space.launch('it');
  expect((await environment.settled()).computed_status).toBe('Active');

  const passwords = await createRepository({ old: 'open sesame', new: 'another password' });
  const rekey = [
    'rekey',
    '--vault-password-file=old',
    '--new-vault-password-file=new',
    join(space.repository.path, 'secrets.yml'),
  ];
  await execa('ansible-vault', rekey, { cwd: passwords.path, stdin: 'ignore' });
  const commit = await space.repository.commit({});
  await server.call('PUT', `${store}/vault`, { credential_data: { password: 'another password' } });
  expect((await environment.end()).state.errors[0].hint).toContain('update the grain to a commit');
  await server.call('POST', `${environment.path}/update_v2`, {
    grains: ['first', 'second'].map((path) => ({ path, commit })),
  });
  expect((await environment.end()).computed_status).toBe('Ended');
});

test('PUT empties a parameter and clears a login and a branch, but empties no secret', async () => {
  const space = await server.createSpace();
  const parameters = `${space.path}/settings/parameters`;
  await server.call('POST', parameters, { name: 'plain', value: 'a' });
  await server.call('POST', parameters, { name: 'secret', value: 'hunter22', sensitive: true });
  await server.call('PUT', `${parameters}/plain`, { value: '' });
  expect((await server.call('GET', `${parameters}/plain`)).value).toBe('');
  await server.call('PUT', `${parameters}/plain`, '{"value": 123456789012345678}');
  expect((await server.call('GET', `${parameters}/plain`)).value).toBe('123456789012345678');
  const put = async (value) => (await server.request('PUT', `${parameters}/secret`, { value })).status;
  expect([await put(''), await put(null)]).toEqual([422, 200]);

  const { url } = await startGitServer({ it: space.repository });
  await server.call('POST', `${space.path}/repositories`, {
    repository_name: 'it',
    repository_url: `${url}/team/it`,
    branch: 'main',
    access_token: 'a-token',
  });
  await server.call('PUT', `${space.path}/repositories/it`, { branch: null, access_token: null });
  const rows = await server.sql(`SELECT branch, access_token FROM repositories WHERE name = 'it'`);
  expect(rows).toEqual([{ branch: null, access_token: null }]);
});

test("Torque's clients find a join date, their link and their filter", async () => {
  const space = await server.createSpace({ 'blueprints/it.yaml': printing('README'), README: '' });
  const { id, path } = await space.launch('it', {}, { owner_email: 'nobody@example.com', automation: true });
  expect(Date.parse((await server.call('GET', path)).owner.join_date)).toBeGreaterThan(0);
  expect(JSON.stringify(await server.call('GET', `${space.path}/environments?filter=auto`))).toContain(id);
  const { headers } = await fetch(`${server.url()}/${space.name}/sandboxes/${id}`, { redirect: 'manual' });
  expect(headers.get('location')).toBe(`/spaces/${space.name}/environments/${id}`);
});

test('a webhook is turned off by a 410 until it is saved again, and waits for Retry-After', async () => {
  const space = await server.createSpace({ 'blueprints/it.yaml': printing('README'), README: '' });
  await server.call('PUT', '/api/settings/webhooks', { allowed_targets: ['127.0.0.1'] });
  const gone = await startReceiver((reply) => reply.writeHead(410).end());
  const busy = await startReceiver((reply) => reply.writeHead(429, { 'retry-after': '3000' }).end());
  const all = `${space.path}/subscriptions`;
  const bodyFor = ({ url }) => ({ name: 'it', target: { web_hook: url } });
  const ids = [await server.call('POST', all, bodyFor(gone)), await server.call('POST', all, bodyFor(busy))];
  const enabled = async () => (await server.call('GET', all)).map((webhook) => webhook.enabled);
  const dueSoon = () => server.sql(`SELECT id FROM deliveries WHERE due_at < now() + interval '45 min'`);

  const environment = await space.launch('it');
  await environment.settled();
  await expect.poll(enabled).toEqual([false, true]);
  await expect.poll(dueSoon).toEqual([]);
  const calls = gone.calls.length + busy.calls.length;
  await environment.end();
  expect([await dueSoon(), gone.calls.length + busy.calls.length]).toEqual([[], calls]);
  await server.call('PUT', `${all}?subscriptionId=${ids[0]}`, bodyFor(busy));
  expect(await enabled()).toEqual([true, true]);
});
