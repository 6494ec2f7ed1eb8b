import { beforeAll, expect, test } from 'vitest';
import { ansibleGrain, blueprint, exporting, playbook } from '../support/client.ts';
import { addSubmodules, startGitServer } from '../support/git-server.ts';
import { createRepository } from '../support/git.ts';
import { startTestServer, type TestServer } from '../support/server.ts';

const TOKEN = 's3cret-token';

let server: TestServer;
beforeAll(async () => {
  server = await startTestServer();
});

const file = (path: string) => `{{ lookup('file', ${path}) }}`;

test('a grain runs from a link with a token, with a submodule and a directory from a tag', async () => {
  const role = await createRepository({ name: 'from the submodule' });
  const config = await createRepository({ 'conf/name': 'from the tag' });
  await config.git('tag', 'v1');
  await config.commit({ 'conf/name': 'too new' });
  const site = await createRepository({ README: '' });
  await site.git('switch', '--create', 'release/1');
  await site.commit({
    'plays/site.yml': playbook(
      { debug: { msg: `The token is ${TOKEN}` } },
      exporting({
        role: file("playbook_dir ~ '/role/name'"),
        config: file("lookup('env', 'CONFIG_DIR') ~ '/conf/name'"),
      }),
    ),
  });
  await addSubmodules(site, { 'plays/role': ['../role.git', role] });
  const { host, url } = await startGitServer({ site, role, config }, TOKEN);
  const space = await server.createSpace({
    'blueprints/site.yaml': blueprint({
      inputs: { token: { sensitive: true } },
      outputs: Object.fromEntries(
        ['role', 'config'].map((name) => [name, { value: `{{ .grains.web.outputs.${name} }}` }]),
      ),
      grains: {
        web: ansibleGrain(`http://{{ .inputs.token }}@${host}/team/site/blob/release/1/plays/site.yml`, {
          outputs: ['role', 'config'],
          'workspace-directories': [{ source: { name: 'CONFIG_DIR', store: 'config', tag: 'v1' } }],
        }),
      },
    }),
  });
  await server.call('POST', `${space.path}/repositories`, {
    repository_name: 'config',
    repository_url: `${url}/team/config.git`,
    access_token: TOKEN,
    credential_name: '',
  });

  const environment = await space.launch('site', { token: TOKEN });
  const details = await environment.settled();
  expect(await environment.outputs(), JSON.stringify(details.state)).toMatchObject({
    role: 'from the submodule',
    config: 'from the tag',
  });
  expect(await server.sql('SELECT branch, path FROM pins WHERE path IS NOT NULL')).toEqual([
    { branch: 'release/1', path: 'plays/site.yml' },
  ]);
  const log = await environment.log('web');
  expect(log).toContain('Running plays/site.yml');
  expect(log).toContain('The token is ******');
  const rows = ['pins', 'repositories', 'environments', 'grains', 'runs'].map((table) =>
    server.sql(`SELECT * FROM ${table}`),
  );
  const repositories = await server.call('GET', `${space.path}/repositories`);
  expect(JSON.stringify([details, repositories, await Promise.all(rows)])).not.toContain(TOKEN);
});

test('a grain runs from the tag that a URL names, and a wrong ref or path is refused at launch', async () => {
  const site = await createRepository({ 'site.yml': playbook({ debug: { msg: 'As tagged' } }) });
  await site.git('tag', 'v1.0');
  await site.commit({ 'site.yml': null });
  const { url } = await startGitServer({ site });
  const space = await server.createSpace({
    'blueprints/site.yaml': blueprint({
      inputs: { end: {} },
      grains: { web: ansibleGrain(`${url}/team/site.git//site.yml{{ .inputs.end }}`) },
    }),
  });
  const refusal = async (end: string) =>
    (await server.request('POST', `${space.path}/environments`, { blueprint_name: 'site', inputs: { end } }))
      .text;
  expect(await refusal('?ref=v1.1')).toMatch(/ref_not_found.*v1\.0|v1\.0.*ref_not_found/);
  expect(await refusal('?ref=main')).toContain('source_not_found');

  const environment = await space.launch('site', { end: '?ref=v1.0' });
  await environment.settled();
  expect(await environment.log('web')).toContain('As tagged');
});
