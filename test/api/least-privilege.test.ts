import { expect, test, vi } from 'vitest';
import { blueprint, shellGrain } from '../support/client.ts';
import { grainyard } from '../support/command-line.ts';
import type { Files } from '../support/git.ts';
import { addUser, spaceTokenOf } from '../support/people.ts';
import { startTestServer } from '../support/server.ts';

const server = await startTestServer();
const { call } = server;

const APP = {
  inputs: { size: { default: 'small' }, key: { sensitive: true, default: 'a-sensitive-value' } },
  outputs: { key: { value: '{{ .inputs.key }}' } },
  grains: { web: shellGrain('echo {{ .inputs.size }}') },
};

async function createSpace(files: Files = {}) {
  const space = await server.createSpace({
    'blueprints/app.yaml': blueprint(APP),
    'blueprints/prod.yaml': blueprint(APP),
    ...files,
  });
  await call('POST', `${space.path}/catalog`, { blueprint_name: 'app' });
  return {
    ...space,
    add: (role: string) => addUser(server, { [space.name]: `Space ${role}` }),
    async addAccount(role: string) {
      const { email } = await call('POST', `${space.path}/service_accounts`, {
        name: 'ci',
        space_role: `Space ${role}`,
      });
      return { email, ...(await spaceTokenOf(server, space.name, 'service_account=ci')) };
    },
    async launchAs(user, body = {}) {
      const { id } = await user.call('POST', `${space.path}/environments`, {
        blueprint_name: 'app',
        ...body,
      });
      const environment = user.environmentAt(space.path, id);
      await environment.settled();
      return environment;
    },
    async listAs(user) {
      const page = await user.call('GET', `${space.path}/environments/v2`);
      expect(page.paging_info.full_count).toBe(page.environment_list.length);
      return page.environment_list.map(({ id }) => id);
    },
  };
}

async function refusal(user, method: string, path: string, body?: object) {
  const reply = await user.request(method, path, body);
  return `${reply.status} ${reply.body.errors?.[0].code}`;
}

test('a Space Viewer sees every environment without its secrets, also when a group makes them a member', async () => {
  const space = await createSpace();
  const viewer = await space.add('Viewer');
  const named = await space.launchAs(server, { owner_email: viewer.email });
  const other = await space.launchAs(server);

  expect(await space.listAs(viewer)).toEqual([other.id, named.id]);
  const { text, body } = await viewer.request('GET', named.path);
  expect(body.permissions).toEqual({ operate: false, force_end: false, own: false });
  expect(text).not.toContain('a-sensitive-value');
  expect(await refusal(viewer, 'GET', `${named.path}/outputs?reveal=true`)).toBe('403 permission_denied');

  const roles = [{ space_name: space.name, space_role: 'Space Member' }];
  await call('POST', '/api/groups', { group_name: space.name, users: [viewer.email], space_roles: roles });
  expect(await space.listAs(viewer)).toEqual([other.id, named.id]);
  expect((await viewer.call('GET', named.path)).permissions.own).toBe(true);
  expect(await refusal(viewer, 'DELETE', other.path)).toBe('403 permission_denied');
});

test('a read-only collaborator operates nothing, even where the whole space may', async () => {
  const space = await createSpace();
  const user = await space.add('Member');
  const environment = await space.launchAs(server);
  const share = (body: object) => call('PUT', `${environment.path}/collaborators`, body);

  await share({ read_only_emails: [user.email.toUpperCase()] });
  expect(await space.listAs(user)).toEqual([environment.id]);
  await share({ all_space_members: true });
  expect(await refusal(user, 'DELETE', environment.path)).toBe('403 permission_denied');
  await share({ read_only_emails: [] });
  expect((await user.call('GET', environment.path)).permissions.operate).toBe(true);

  await share({ read_only_emails: [user.email], all_space_members: false });
  await call('DELETE', `/api/accounts/users/${user.email}`);
  const namesake = await addUser(server, { [space.name]: 'Space Member' }, { email: user.email });
  expect(await space.listAs(namesake)).toEqual([]);
});

test('a limited token reaches only what its pipeline launched, and its successor takes over', async () => {
  const space = await createSpace();
  const admin = await space.add('Admin');
  const limit = 'pipeline=previews&blueprints=app';
  const token = await spaceTokenOf(admin, space.name, limit);
  const production = await space.launchAs(admin, {
    environment_name: 'live',
    collaborators: { all_space_members: true },
  });
  const named = (name: string) => `${space.path}/environments/by-name/${name}`;
  const body = { blueprint_name: 'app', source: { branch: 'main' } };

  const { id } = await token.call('PUT', named('pr-7'), body);
  const preview = token.environmentAt(space.path, id);
  await preview.settled();
  const { operation_id } = await token.call('PUT', named('pr-7'), { ...body, inputs: { size: 'large' } });
  expect((await preview.operation(operation_id)).status).toBe('succeeded');
  expect(await space.listAs(token)).toEqual([id]);

  for (const path of [production.path, named('live')])
    expect(await refusal(token, 'DELETE', path)).toBe('404 environment_not_found');
  expect(await refusal(token, 'PUT', named('live'), body)).toBe('403 permission_denied');
  const inline = { blueprint_name: 'app', base64_standalone_blueprint: btoa(blueprint(APP)) };
  for (const other of [{ blueprint_name: 'prod' }, { ...body, repository_name: 'other' }, inline]) {
    expect(await refusal(token, 'POST', `${space.path}/environments`, other)).toBe('403 token_limited');
    expect(await refusal(token, 'PUT', named('pr-7'), other)).toBe('403 token_limited');
  }
  expect(await refusal(token, 'GET', `${space.path}/catalog/prod`)).toBe('403 token_limited');
  expect(await refusal(token, 'GET', `${space.path}/settings/parameters`)).toBe('403 token_limited');

  await admin.call('DELETE', `/api/long-token/${space.name}/${token.id}`);
  expect(await space.listAs(await spaceTokenOf(server, space.name, limit))).toEqual([]);
  expect(
    await space.listAs(await spaceTokenOf(admin, space.name, 'pipeline=previews&blueprints=prod')),
  ).toEqual([]);
  const successor = await spaceTokenOf(admin, space.name, limit);
  expect((await successor.environmentAt(space.path, id).end()).computed_status).toBe('Ended');
  expect((await production.details()).computed_status).toBe('Active');
});

test("the command line takes an environment from launch to end with a service account's limited token", async () => {
  const space = await createSpace();
  await space.addAccount('Developer');
  const { token } = await spaceTokenOf(server, space.name, 'service_account=ci&blueprints=app');
  vi.stubEnv('GRAINYARD_TOKEN', token);
  for (const command of [
    'launch app --name pr-1 --wait',
    'list',
    'status pr-1',
    'logs pr-1',
    'outputs pr-1',
    'preview pr-1 -i size=large',
    'update pr-1 -i size=large --wait',
    'history pr-1',
    'end pr-1 --wait',
  ]) {
    const result = await grainyard(...command.split(' '), '--url', server.url(), '--space', space.name);
    expect(result, `${command}: ${result.stderr}`).toMatchObject({ code: 0 });
  }
  vi.unstubAllEnvs();
});

test('a limited token runs only the workflows that it names, on its own environments', async () => {
  const workflow = blueprint({
    workflow: { scope: 'env', triggers: [{ type: 'manual' }] },
    grains: { job: shellGrain('true') },
  });
  const space = await createSpace({ 'blueprints/seed.yaml': workflow, 'blueprints/wipe.yaml': workflow });
  for (const name of ['seed', 'wipe'])
    await call('PUT', `${space.path}/catalog/launch_allowed`, {
      blueprint_name: name,
      repository_name: 'assets',
      launch_allowed: true,
    });
  const token = await spaceTokenOf(server, space.name, 'blueprints=app&blueprints=assets/seed');
  const [own, other] = [await space.launchAs(token), await space.launchAs(server)];
  const run = (name: string, { id }) => ({
    blueprint_name: name,
    entity_metadata: { type: 'env', environment_id: id },
  });
  const path = `${space.path}/environments`;

  expect(await refusal(token, 'POST', path, run('wipe', own))).toBe('403 token_limited');
  expect(await refusal(token, 'POST', path, run('seed', other))).toBe('404 environment_not_found');
  await call('POST', path, run('seed', other));
  const { id } = await token.call('POST', path, run('seed', own));
  expect(await token.call('GET', `${space.path}/workflow_runs`)).toMatchObject([{ id }]);
});

test.each([
  'blueprints=',
  'pipeline=',
  'service_account=',
  'blueprint=app',
  'pipelines=a',
  'blueprint_name=app',
  'read_only=true',
  'blueprints=gone',
])('the mistake "%s" makes no token', async (query) => {
  const { status } = await server.request('POST', `/api/long-token/default/longtoken?${query}`);
  expect(status).toBe(query.endsWith('gone') ? 404 : 400);
});

test("a service account's token and environment file outlive the admin who set them up", async () => {
  const space = await createSpace();
  const [admin, reader] = [await space.add('Admin'), await space.add('Member')];
  const { email } = await admin.call('POST', `${space.path}/service_accounts`, {
    name: 'ci',
    space_role: 'Space Developer',
  });
  expect(email).toBe(`ci@${space.name}.service.invalid`);
  const token = await spaceTokenOf(admin, space.name, 'service_account=ci');
  async function push(collaborators: object) {
    const environment = { environment_name: 'web', owner_email: email, state: 'active', collaborators };
    await space.repository.commit({ 'environments/web.yaml': blueprint({ ...APP, environment }) });
    await token.call('POST', `${space.path}/repositories/assets/update`);
  }
  await push({});
  const file = { repository_name: 'assets', environment_file_name: 'web' };
  await token.call('POST', `${space.path}/eac/register`, file);
  await expect.poll(() => token.call('GET', `${space.path}/environments`)).toHaveLength(1);
  await call('DELETE', `/api/accounts/users/${admin.email}`);

  await push({ read_only_emails: [reader.email] });
  await expect
    .poll(() => reader.call('GET', `${space.path}/environments`))
    .toMatchObject([{ owner: { email } }]);
  const environment = await space.launchAs(token);
  expect(await environment.operations()).toMatchObject([{ actor: email }]);
  expect((await server.request('GET', `${space.path}/settings/audit?actor=${email}`)).text).toContain(
    'launchEnvironment',
  );

  await call('DELETE', `${space.path}/service_accounts/ci`);
  expect(await refusal(token, 'GET', environment.path)).toBe('401 invalid_token');
  expect(await space.listAs(await space.addAccount('Member'))).toEqual([]);
});

test('a service account gets no login, group or other space, and goes with its space', async () => {
  const space = await createSpace();
  const account = await space.addAccount('Admin');
  const { email } = account;
  const attempts: [string, string, object][] = [
    ['POST', '/api/spaces/default/users', { email }],
    ['POST', '/api/groups', { group_name: 'robots', users: [email] }],
    ['PATCH', `/api/accounts/users/${email}`, { account_role: 'Admin', password: 'several unrelated words' }],
    ['POST', '/api/accounts/users', { email: `other-${email}` }],
  ];
  for (const attempt of attempts) expect(await refusal(server, ...attempt)).toBe('422 service_address');
  const another = `/api/long-token/${space.name}/longtoken?service_account=ci`;
  for (const user of [account, await space.add('Developer')])
    expect(await refusal(user, 'POST', another)).toBe('403 permission_denied');
  expect(await refusal(server, 'POST', `${space.path}/service_accounts`, { name: 'ci' })).toBe(
    '409 service_account_exists',
  );

  await call('DELETE', space.path);
  expect(await refusal(account, 'GET', '/api/accounts/me')).toBe('401 invalid_token');
});

test('whoever asked cannot approve, with any token, and not after someone else has retried it', async () => {
  const grains = { web: { ...shellGrain('true'), approvals: { 'self-approval': false } } };
  const space = await createSpace({ 'blueprints/gated.yaml': blueprint({ grains }) });
  const [asker, second] = [await addUser(server, {}, { account_role: 'Admin' }), await space.add('Admin')];
  const environment = await space.launchAs(asker, { blueprint_name: 'gated' });
  async function approve(user) {
    const { approvals } = await call('GET', `${environment.path}/approvals?status=pending`);
    return refusal(user, 'POST', `${environment.path}/approvals/${approvals[0].id}`, { decision: 'approve' });
  }
  for (const user of [asker, await spaceTokenOf(asker, space.name), await space.addAccount('Admin')])
    expect(await approve(user)).toBe('403 self_approval');

  await environment.decide('deny');
  await environment.settled();
  await second.environmentAt(space.path, environment.id).operate({ kind: 'reconcile' });
  for (const user of [asker, second]) expect(await approve(user)).toBe('403 self_approval');
  await server.environmentAt(space.path, environment.id).decide('approve');
  expect((await environment.settled()).computed_status).toBe('Active');
});

test("a blueprint's policy forbids approving the review of one's own update", async () => {
  const space = await createSpace();
  await call('PUT', `${space.path}/repositories/assets/blueprints/app/policies`, {
    forbid_self_approval: true,
  });
  const [owner, developer] = [await space.add('Member'), await space.add('Developer')];
  const environment = await space.launchAs(owner);
  const update = await developer
    .environmentAt(space.path, environment.id)
    .operate({ kind: 'update', inputs: { size: 'large' }, review: true });

  const [review] = (await call('GET', `${environment.path}/approvals`)).approvals;
  expect(review.barred_users).toEqual([developer.email]);
  expect(
    await refusal(developer, 'POST', `${environment.path}/approvals/${review.id}`, { decision: 'approve' }),
  ).toBe('403 self_approval');
  await environment.decide('approve');
  expect((await environment.operation(update.id)).status).toBe('succeeded');
});
