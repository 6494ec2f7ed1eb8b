// The bodies are those of Torque's Terraform provider, which sends every field, set or not.
import { beforeAll, describe, expect, test } from 'vitest';
import { blueprint, shellGrain } from '../../support/client.ts';
import { createRepository } from '../../support/git.ts';
import { startTestServer, type TestServer } from '../../support/server.ts';
import { callAsTorque } from './caller.ts';
import * as shapes from './shapes.ts';

const S = '/api/spaces/default';
const content = blueprint({
  inputs: { size: { 'allowed-values': [1, 2], default: 1 } },
  outputs: { size: { value: '{{ .inputs.size }}' } },
  grains: { a: shellGrain('true') },
});

let server: TestServer;
let call: ReturnType<typeof callAsTorque>;

beforeAll(async () => {
  server = await startTestServer({ concurrency: 0 });
  call = callAsTorque(server);
});

test('a space is created, listed, changed and removed', async () => {
  const space = { name: 'team', color: 'darkBlue', icon: 'flow' };
  const counts = { users_count: 0, groups_count: 0 };
  await call(200, 'POST', '/api/spaces', { ...space, ...counts, fallback_agent: 'default' });
  for (const path of ['/api/spaces', '/api/accounts/user_spaces']) {
    expect(await call(200, 'GET', path)).toContainEqual(expect.objectContaining(space));
  }
  await call(200, 'PUT', '/api/spaces/team', { ...space, ...counts, color: 'pink', fallback_agent: 'false' });
  expect(await call(200, 'GET', '/api/spaces/team')).toMatchObject({
    ...space,
    color: 'pink',
    fallback_agent: null,
  });
  await call(200, 'DELETE', '/api/spaces/team');
  await call(404, 'GET', '/api/spaces/team');
});

test.each(['', '/github'])(
  'a repository connected at repositories%s is synced, edited and removed',
  async (type) => {
    const { path } = await createRepository({ README: '' });
    const repository = { repository_url: `file://${path}`, branch: 'main' };
    const unset = { access_token: null, token: null, credential_name: '', eac_auto_registration: false };
    const read = async () =>
      (await call(200, 'GET', `${S}/repositories`)).find(({ name }) => name === 'infra');

    await call(202, 'POST', `${S}/repositories${type}`, {
      ...repository,
      ...unset,
      repository_name: 'infra',
      repository_type: 'github',
    });
    await expect.poll(read).toMatchObject({ ...repository, status: 'Connected', errors: [] });
    await call(200, 'POST', `${S}/repositories/infra/update`);
    await call(202, 'PUT', `${S}/repositories/infra`, {
      branch: 'gone',
      credential_name: '',
      agents: null,
      use_all_agents: true,
    });
    await expect.poll(read).toMatchObject({ status: 'Error', errors: [{ message: expect.any(String) }] });
    await call(202, 'DELETE', `${S}/repositories?repository_name=infra`);
    expect(await read()).toBeUndefined();
  },
);

test('a blueprint is published with policies, which the list reads back', async () => {
  const { path } = await server.createSpace({
    'blueprints/web.yaml': content,
    'blueprints/other.yaml': content,
  });
  const item = { blueprint_name: 'web', repository_name: 'assets' };
  const list = async (route: string) =>
    shapes.blueprint.array().parse(await call(200, 'GET', `${path}/${route}`));
  const policies = { max_duration: 'P1D', default_duration: 'PT2H', default_extend: null, always_on: false };
  const setPolicies = (fields: object) =>
    call(200, 'PUT', `${path}/repositories/assets/blueprints/web/policies`, {
      ...policies,
      allow_scheduling: false,
      ...fields,
    });

  await call(200, 'POST', `${path}/catalog`, item);
  await setPolicies({ default_extend: '', max_active_environments: null });
  expect((await list('catalog')).map((each) => each.policies)).toEqual([policies]);
  await setPolicies({ max_active_environments: 3 });
  expect(await list('blueprints')).toMatchObject([
    { name: 'other', enabled: false, policies: { max_duration: null } },
    {
      ...item,
      enabled: true,
      policies: { max_active_environments: 3 },
      inputs: [{ default_value: '1', possible_values: ['1', '2'] }],
    },
  ]);
  const described = shapes.catalogItem.parse(await call(200, 'GET', `${path}/catalog/web?repository_name=`));
  expect(described).toMatchObject({ details: { outputs: [{ name: 'size' }] }, policies });
  expect(await call(200, 'GET', `${path}/blueprints/web/editable`)).toEqual({ content });

  const validate = (body: object) => call(200, 'POST', `${path}/validations/blueprints`, body);
  const source = { repository_name: 'assets', branch: 'main', commit: null };
  expect(await validate({ blueprint_name: 'web', blueprint_raw_64: '', source })).toEqual({
    errors: [],
    warnings: [],
  });
  expect(
    (await validate({ blueprint_name: 'web', blueprint_raw_64: btoa('grains: [') })).errors[0],
  ).toMatchObject({
    name: expect.any(String),
    message: expect.any(String),
    line: 1,
  });

  for (const [query, body] of [['?repository_name=assets'], ['', item]]) {
    await call(200, 'POST', `${path}/catalog`, item);
    await call(200, 'DELETE', `${path}/catalog/web${query}`, body);
    expect(await list('catalog')).toEqual([]);
  }
});

describe.each(['/api/settings', `${S}/settings`])('under %s', (settings) => {
  test('a parameter is created, listed, changed and removed', async () => {
    const parameter = { name: 'region', value: 'eu', sensitive: false };
    await call(200, 'POST', `${settings}/parameters`, { ...parameter, description: '' });
    expect(await call(200, 'GET', `${settings}/parameters`)).toMatchObject([parameter]);
    const changed = { ...parameter, value: 'us', description: 'Where.' };
    await call(200, 'PUT', `${settings}/parameters/region`, { ...changed, sensitive: 'false' });
    expect(await call(200, 'GET', `${settings}/parameters/region`)).toMatchObject(changed);
    await call(200, 'DELETE', `${settings}/parameters/region`);
    await call(404, 'GET', `${settings}/parameters/region`);
  });

  test.each([
    {
      cloud_type: 'sourceControl',
      cloud_identifier: 'github',
      credential_data: { type: 'github', token: 'hunter22' },
    },
    {
      cloud_type: 'aws',
      cloud_identifier: '123456789012',
      credential_data: { type: 'aws__basic', key: 'id', secret: 'hunter22' },
    },
  ])('a credential for $cloud_type is created, changed and removed', async ({ credential_data, ...kind }) => {
    const all = `${settings}/credentialstore`;
    const body = { ...kind, credential_data, name: 'login', space_name: 'default', description: '' };
    await call(200, 'POST', all, body);
    await call(200, 'PUT', `${all}/login`, { ...body, description: 'Rotated.' });
    const read = await call(200, 'GET', `${all}/login`);
    expect(read).toMatchObject({ ...kind, name: 'login', description: 'Rotated.', allowed_space_names: [] });
    expect(JSON.stringify(read)).not.toContain('hunter22');
    expect(await call(200, 'GET', all)).toEqual([read]);
    await call(200, 'DELETE', `${all}/login`, { space_name: 'default', credential_name: 'login' });
    expect(await call(200, 'GET', all)).toEqual([]);
  });
});

test("the provider's change of a git credential, with its swapped fields, keeps the type and the spaces", async () => {
  const path = '/api/settings/credentialstore';
  const kind = { cloud_type: 'sourceControl', cloud_identifier: 'github' };
  const shared = { name: 'git', credential_data: { type: 'github', token: 'hunter22' } };
  const swapped = {
    ...shared,
    cloud_type: 'github',
    cloud_identifier: 'sourceControl',
    all_spaces_allowed: false,
  };
  await call(200, 'POST', path, { ...shared, ...kind, all_spaces_allowed: true });

  for (const [body, all_spaces_allowed] of [
    [swapped, true],
    [{ ...swapped, allowed_space_names: ['default'] }, false],
    [{ ...shared, ...kind, all_spaces_allowed: false }, false],
  ]) {
    await call(200, 'PUT', `${path}/git`, body);
    expect(await call(200, 'GET', `${path}/git`)).toMatchObject({ ...kind, all_spaces_allowed });
  }
});

test('a group goes by `name` too', async () => {
  const group = {
    name: 'finance',
    account_role: 'Member',
    space_roles: [{ space_name: 'default', space_role: 'Space Member' }],
  };
  await call(200, 'POST', '/api/groups', { ...group, description: '', idp_identifier: '', users: null });
  await call(200, 'PUT', '/api/groups/finance', { ...group, name: 'accounts' });
  expect(await call(200, 'GET', '/api/groups')).toMatchObject([{ ...group, name: 'accounts', users: [] }]);
  await call(200, 'DELETE', '/api/groups/accounts');
});

test('a login and a long token come in the shapes that clients read', async () => {
  const login = { email: 'dev@example.com', password: 'several unrelated words' };
  await call(200, 'POST', '/api/accounts/users', login);
  shapes.token.parse(await call(200, 'POST', '/api/accounts/any/login', login));
  shapes.token.parse(await call(200, 'POST', '/api/long-token/default/longtoken?title=ci', ''));
  const tokens = shapes.listedToken
    .array()
    .parse(await call(200, 'GET', '/api/long-token/default/longtokens'));
  expect(tokens).toMatchObject([{ title: 'ci', user: 'admin@localhost' }]);
  await call(200, 'DELETE', `/api/long-token/default/${tokens[0].id}`);
});
