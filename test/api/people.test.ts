import { beforeAll, expect, test } from 'vitest';
import { blueprint, connectTo, shellGrain } from '../support/client.ts';
import { addUser, spaceTokenOf } from '../support/people.ts';
import { startTestServer, type TestServer } from '../support/server.ts';

const PASSWORD = 'several unrelated words';
const gated = (channels: object[]) =>
  blueprint({ grains: { a: { ...shellGrain('true'), approvals: [{ channels }] } } });
const plain = blueprint({
  inputs: { key: { sensitive: true, default: 'hush-hush' } },
  outputs: { key: { value: '{{ .inputs.key }}' } },
  grains: { a: shellGrain('true') },
});

let server: TestServer;
let space: Awaited<ReturnType<TestServer['createSpace']>>;
const as = (role: string) => addUser(server, { [space.name]: `Space ${role}` });
const statusOf = async (user, method: string, path: string, body?: object) =>
  (await user.request(method, path, body)).status;
const launch = async (user, name: string, more = {}) =>
  user.environmentAt(
    space.path,
    (await user.call('POST', `${space.path}/environments`, { blueprint_name: name, ...more })).id,
  );

beforeAll(async () => {
  server = await startTestServer();
  space = await server.createSpace({
    'blueprints/plain.yaml': plain,
    'blueprints/draft.yaml': plain,
    'blueprints/gated.yaml': gated([{ type: 'group', groups: ['Finance'] }]),
    'blueprints/unnamed.yaml': gated([]),
  });
  for (const name of ['plain', 'gated', 'unnamed'])
    await server.call('POST', `${space.path}/catalog`, { blueprint_name: name });
});

test('a login gives a token that is stored hashed, and ends with a new password, a logout or its time', async () => {
  const email = 'Login@Example.com';
  expect(await statusOf(server, 'POST', '/api/accounts/users', { email, password: 'short' })).toBe(422);
  await server.call('POST', '/api/accounts/users', { email, password: PASSWORD });
  const attempt = (body: object) =>
    connectTo(server.url, '').request('POST', '/api/accounts/any/login', body);
  const logIn = async (password: string) =>
    connectTo(server.url, (await attempt({ email, password })).body.access_token);
  const works = async (user) => (await statusOf(user, 'GET', '/api/accounts/me')) === 200;

  const [wrong, unknown] = await Promise.all([
    attempt({ email, password: 'another' }),
    attempt({ email: 'nobody@example.com', password: PASSWORD }),
  ]);
  expect([wrong.status, wrong.body]).toEqual([401, unknown.body]);
  const [first, second] = await Promise.all([logIn(PASSWORD), logIn(PASSWORD)]);
  const stored = JSON.stringify(await server.sql('SELECT * FROM users, tokens, audit_entries'));
  expect([stored.includes(first.token), stored.includes(PASSWORD)]).toEqual([false, false]);

  await first.call('PUT', '/api/accounts/me/password', {
    current_password: PASSWORD,
    password: `new ${PASSWORD}`,
  });
  expect([await works(first), await works(second)]).toEqual([true, false]);
  await first.call('POST', '/api/accounts/logout');
  const third = await logIn(`new ${PASSWORD}`);
  expect([await works(first), await works(third)]).toEqual([false, true]);
  await server.sql(
    `UPDATE tokens SET expires_at = now() WHERE user_id IN (SELECT id FROM users WHERE email = lower('${email}'))`,
  );
  expect(await works(third)).toBe(false);
});

test("a space's token follows its maker's role, makes no other token, and can be revoked by its maker or an admin", async () => {
  const [maker, other] = await Promise.all([as('Developer'), as('Developer')]);
  const pipeline = await spaceTokenOf(maker, space.name);
  const tokens = `/api/long-token/${space.name}`;
  expect(await statusOf(pipeline, 'POST', `${tokens}/longtoken`)).toBe(403);
  expect(await statusOf(pipeline, 'GET', `${space.path}/repositories`)).toBe(200);
  await server.call('POST', `${space.path}/users`, { email: maker.email, space_role: 'space_member' });
  expect(await statusOf(pipeline, 'GET', `${space.path}/repositories`)).toBe(403);

  expect(await maker.call('GET', `${tokens}/longtokens`)).toMatchObject([
    { id: pipeline.id, user: maker.email, title: 'pipeline' },
  ]);
  expect([
    await other.call('GET', `${tokens}/longtokens`),
    await statusOf(other, 'DELETE', `${tokens}/${pipeline.id}`),
  ]).toEqual([[], 404]);
  await server.call('DELETE', `${tokens}/${pipeline.id}`);
  expect(await statusOf(pipeline, 'GET', space.path)).toBe(401);
});

test('a user has the highest of their own role and their groups, and sees only their spaces', async () => {
  const user = await as('Member');
  const space_roles = [{ space_name: space.name, space_role: 'Space Admin' }];
  await server.call('POST', '/api/groups', { group_name: 'leads', users: [user.email], space_roles });
  expect(await statusOf(server, 'POST', '/api/groups', { group_name: 'Leads' })).toBe(409);
  expect(await user.call('GET', '/api/accounts/me')).toMatchObject({ groups: ['leads'], space_roles });
  expect(await user.call('GET', '/api/spaces')).toMatchObject([{ name: space.name }]);
  expect(
    await statusOf(user, 'POST', `${space.path}/repositories`, {
      repository_name: 'local',
      repository_url: space.repository.path,
    }),
  ).toBe(403);
  expect(await statusOf(user, 'PUT', space.path, { fallback_agent: 'default' })).toBe(403);

  await server.call('PUT', '/api/groups/leads', { users: [] });
  expect((await user.call('GET', '/api/accounts/me')).space_roles).toMatchObject([
    { space_role: 'Space Member' },
  ]);
  await server.call('DELETE', `/api/accounts/users/${user.email}`);
  expect(await statusOf(user, 'GET', '/api/spaces')).toBe(401);
});

test('a member launches and plans only what is published, as it was synced', async () => {
  const member = await as('Member');
  await space.repository.git('branch', 'other');
  const cases: [number, object][] = [
    [404, { blueprint_name: 'draft' }],
    [403, { blueprint_name: 'plain', base64_standalone_blueprint: btoa(plain) }],
    [403, { blueprint_name: 'plain', source: { branch: 'other' } }],
    [403, { blueprint_source: { BlueprintName: 'plain', Commit: 'abcdef1' } }],
  ];
  for (const route of ['environments', 'plans']) {
    for (const [status, body] of cases)
      expect(await statusOf(member, 'POST', `${space.path}/${route}`, body)).toBe(status);
  }
  expect((await member.call('GET', `${space.path}/blueprints`)).map(({ name }) => name)).toEqual([
    'gated',
    'plain',
    'unnamed',
  ]);
  expect((await member.request('GET', `${space.path}/catalog/draf`)).text).not.toContain('draft');

  const environment = await launch(member, 'plain', { source: { branch: 'main' } });
  await environment.settled();
  expect(
    await statusOf(member, 'POST', `${environment.path}/update_v2`, {
      grains: [{ path: 'a', inputs: { x: 1 } }],
    }),
  ).toBe(403);
  expect(
    await statusOf(member, 'POST', `${environment.path}/update_v2`, { inputs: { key: 'another key' } }),
  ).toBe(200);
});

test('members list what they own, launched or share, and only an owner or admin reveals, which is audited', async () => {
  const [owner, friend, stranger, developer] = await Promise.all([
    as('Member'),
    as('Member'),
    as('Member'),
    as('Developer'),
  ]);
  const environment = await launch(owner, 'plain', {
    collaborators: { collaborators_emails: [friend.email.toUpperCase()] },
  });
  await environment.settled();
  const listed = async (user) =>
    (await user.call('GET', `${space.path}/environments/v2?status=Active`)).environment_list.some(
      ({ id }) => id === environment.id,
    );
  expect(await Promise.all([owner, friend, stranger, developer].map(listed))).toEqual([
    true,
    true,
    false,
    true,
  ]);

  const reveal = (user) => user.request('GET', `${environment.path}/outputs?reveal=true`);
  expect([
    (await reveal(friend)).status,
    (await reveal(developer)).status,
    (await reveal(owner)).body,
  ]).toEqual([403, 403, { key: 'hush-hush' }]);
  const { entries } = await server.call(
    'GET',
    `${space.path}/settings/audit?environment_id=${environment.id}`,
  );
  expect(entries.map(({ actor, action, status }) => [actor, action, status])).toEqual([
    [owner.email, 'revealOutputs', 200],
    [developer.email, 'revealOutputs', 403],
    [friend.email, 'revealOutputs', 403],
    [owner.email, 'launchEnvironment', 202],
  ]);
});

test('an approval is for those whom it names, who may then see the environment but not end it', async () => {
  const [owner, approver, admin] = await Promise.all([as('Member'), as('Member'), as('Admin')]);
  await server.call('POST', '/api/groups', { group_name: 'finance', users: [approver.email] });
  const decide = async (user, { path }) => {
    const [{ id }] = (await server.call('GET', `${path}/approvals`)).approvals;
    return user.request('POST', `${path}/approvals/${id}`, { decision: 'Approve' });
  };
  const named = await launch(owner, 'gated');
  expect([(await decide(owner, named)).status, (await decide(admin, named)).status]).toEqual([403, 403]);
  expect(await approver.call('GET', `${space.path}/environments`)).toMatchObject([{ id: named.id }]);
  expect(await statusOf(approver, 'DELETE', named.path)).toBe(403);
  expect((await decide(approver, named)).body).toMatchObject({
    status: 'approved',
    decided_by: approver.email,
  });

  const unnamed = await launch(owner, 'unnamed');
  expect([(await decide(owner, unnamed)).status, (await decide(admin, unnamed)).status]).toEqual([403, 200]);
});

test("the audit log names who did what to what, filters and pages, and a space's shows no other's", async () => {
  const admin = await as('Admin');
  await admin.call('POST', `${space.path}/settings/parameters`, {
    name: 'region',
    value: 'a-secret-value',
    sensitive: true,
  });
  await admin.request('GET', '/api/spaces/default');
  await admin.request('DELETE', `${space.path}/settings/parameters/absent`);
  const read = async (path: string, query = '') =>
    (await server.call('GET', `${path}/settings/audit?actor=${admin.email}${query}`)).entries;

  const entries = await read('/api');
  expect(entries).toMatchObject([
    { action: 'removeSpaceParameter', status: 404 },
    { action: 'getSpace', status: 403, space_name: 'default' },
    {
      action: 'createSpaceParameter',
      status: 200,
      target: `POST ${space.path}/settings/parameters name="region"`,
      address: '127.0.0.1',
    },
  ]);
  expect(await read(space.path)).toEqual([entries[0], entries[2]]);
  expect(await read('/api', `&before=${entries[0].id}&count=1`)).toEqual([entries[1]]);
  expect(await read('/api', '&action=getSpace&to=2020-01-01T00:00:00Z')).toEqual([]);
});

test('an audit entry names whom a group gains, and holds no stray token, password or unread field', async () => {
  const user = await as('Member');
  const { token } = await spaceTokenOf(user, space.name);
  await server.call('POST', '/api/groups?title=unread', { group_name: 'audited', users: [user.email] });
  await user.call('POST', `/api/long-token/${space.name}/longtoken?title=${token}`, { title: 'unread' });
  for (const email of [user.email, 'P@ssword-in-the-wrong-field'])
    await connectTo(server.url, '').request('POST', '/api/accounts/any/login', { email, password: 'x' });
  expect((await server.call('GET', '/api/settings/audit?count=4')).entries).toMatchObject([
    { actor: 'unknown', status: 401 },
    { actor: user.email, status: 401 },
    { target: `POST /api/long-token/${space.name}/longtoken title="gy_…"` },
    { target: `POST /api/groups group_name="audited" users=["${user.email}"]` },
  ]);
});

test("a refusal tells a member of no repository, nor of another's environment", async () => {
  const { path } = await server.createSpace({ 'blueprints/plain.yaml': plain });
  const [member, other] = await Promise.all(
    [1, 2].map(() => addUser(server, { [path.split('/').pop()]: 'Space Member' })),
  );
  await server.call('POST', `${path}/catalog`, { blueprint_name: 'plain' });
  await server.call('POST', `${path}/repositories`, {
    repository_name: 'payroll',
    repository_url: `${space.repository.path}-gone`,
  });
  expect((await server.request('GET', `${path}/catalog/absent`)).text).toContain('payroll');
  for (const query of ['', '?repository_name=payrol']) {
    const { status, text } = await member.request('GET', `${path}/catalog/absent${query}`);
    expect([status, text.includes('payroll')]).toEqual([404, false]);
  }

  const post = (user) =>
    user.request('POST', `${path}/environments`, { blueprint_name: 'plain' }, { 'idempotency-key': '1' });
  const { id } = (await post(other)).body;
  const { status, text } = await post(member);
  expect([status, text.includes(id)]).toEqual([409, false]);
});

test('an agent that is limited to other spaces takes no runs from this one, not even as its fallback', async () => {
  const elsewhere = await server.createSpace(
    {
      'blueprints/plain.yaml': plain,
      'blueprints/named.yaml': blueprint({ grains: { a: shellGrain('true', { agent: 'eks' }) } }),
    },
    { fallback_agent: 'default' },
  );
  await server.call('PUT', '/api/settings/agents/default', { allowed_space_names: [space.name] });
  expect(await server.call('GET', '/api/settings/agents')).toMatchObject([
    { allowed_space_names: [space.name], all_spaces_allowed: false },
  ]);
  expect([
    await server.call('GET', `${elsewhere.path}/agents`),
    (await server.call('GET', `${space.path}/agents`)).length,
  ]).toEqual([[], 1]);
  for (const blueprint_name of ['plain', 'named']) {
    expect(
      (await server.request('POST', `${elsewhere.path}/environments`, { blueprint_name })).body.errors,
    ).toMatchObject([{ code: 'agent_not_allowed' }]);
  }
  expect((await (await space.launch('plain')).settled()).computed_status).toBe('Active');
});
