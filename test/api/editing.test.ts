import { expect, test } from 'vitest';
import { blueprint, connectTo, shellGrain } from '../support/client.ts';
import { addUser } from '../support/people.ts';
import { startTestServer } from '../support/server.ts';
import { makeKey } from '../support/sshd.ts';

const server = await startTestServer();
const { call, request } = server;
const refusal = ({ status, body }) => [status, body.errors?.[0].code, body.errors?.[0].path];
const APP = { 'blueprints/app.yaml': blueprint({ grains: { a: shellGrain('true') } }) };

test('an edit of a record that has changed since it was read is refused', async () => {
  const space = await server.createSpace(APP);
  const S = space.path;
  const { email } = await addUser(server);
  const environment = await space.launch('app');
  await call('POST', '/api/groups', { group_name: 'stale' });
  await call('POST', `${S}/settings/parameters`, { name: 'p', value: 'plain' });
  await call('POST', `${S}/settings/credentialstore`, {
    name: 'c',
    cloud_type: 'vault',
    credential_data: { password: 'first' },
  });
  const webhook = await call('POST', `${S}/subscriptions`, {
    name: 'w',
    target: { web_hook: 'http://localhost:1' },
    event_types: [],
  });
  const first = (url: string) => async () => (await call('GET', url))[0];
  const edits: [string, string, object, (() => Promise<{ version: string }>)?][] = [
    ['PUT', `${S}/settings/parameters/p`, { sensitive: true }],
    ['PUT', `${S}/settings/credentialstore/c`, { description: 'one' }],
    ['PATCH', `${S}/settings/credentialstore/c`, { credential_data: { password: 'second' } }],
    ['PATCH', S, { color: 'green' }],
    ['PATCH', `/api/accounts/users/${email}`, { first_name: 'Dev' }],
    ['PATCH', '/api/groups/stale', { add_users: [email] }],
    ['PUT', '/api/settings/webhooks', { allowed_targets: ['192.0.2.1'] }],
    ['PATCH', `${S}/subscriptions/${webhook}`, { name: 'x' }, first(`${S}/subscriptions`)],
    ['PUT', `${S}/repositories/assets`, { branch: 'main' }, first(`${S}/repositories`)],
    [
      'PUT',
      `${S}/repositories/assets/blueprints/app/policies`,
      { max_duration: 'P1D' },
      async () => (await call('GET', `${S}/catalog/app`)).policies,
    ],
    [
      'PUT',
      `${environment.path}/collaborators`,
      { all_space_members: true },
      async () => (await call('GET', environment.path)).collaborators_info,
    ],
  ];
  for (const [method, url, body, read = () => call('GET', url)] of edits) {
    const headers = { 'if-match': `"${(await read()).version}"` };
    expect((await request(method, url, body, headers)).status, url).toBeLessThan(300);
    expect(refusal(await request(method, url, body, headers)), url).toEqual([
      412,
      'stale_version',
      undefined,
    ]);
  }
});

test('patching a credential keeps what is not named, and a read shows all but the secret', async () => {
  const space = await server.createSpace({
    'blueprints/app.yaml': blueprint({
      grains: {
        a: shellGrain('test "$A-${B-gone}-$C-$(cat "$F")" = kept-gone-added-filed', {
          authentication: ['tools'],
        }),
      },
    }),
  });
  const all = `${space.path}/settings/credentialstore`;
  await call('POST', all, {
    name: 'tools',
    cloud_type: 'generic',
    description: 'Tools',
    credential_data: { env: { A: 'kept', B: 'dropped' }, files: { F: 'filed' } },
  });
  await call('PATCH', `${all}/tools`, {
    description: null,
    credential_data: { env: { B: null, C: 'added' } },
  });
  await call('POST', all, {
    name: 'cloud',
    cloud_type: 'aws',
    credential_data: { key: 'AKIA1', secret: 'old-secret', region: 'eu-west-1', token: 'session' },
  });
  await call('PATCH', `${all}/cloud`, { credential_data: { secret: 'new-secret', token: null } });

  expect((await call('GET', all)).map(({ description, details }) => [description, details])).toEqual([
    [null, { key: 'AKIA1', region: 'eu-west-1', has_token: false }],
    [null, { env_names: ['A', 'C'], file_names: ['F'] }],
  ]);
  expect((await (await space.launch('app')).settled()).computed_status).toBe('Active');
  for (const field of ['secret', 'password'])
    expect(refusal(await request('PATCH', `${all}/cloud`, { credential_data: { [field]: '' } }))).toEqual([
      422,
      'invalid_credential',
      `credential_data.${field}`,
    ]);
});

test('what could never work is refused at its field', async () => {
  const { privateKey } = await makeKey('-N', 'right', '-a', '1');
  const create = async (cloud_type: string, credential_data: object) =>
    refusal(
      await request('POST', '/api/settings/credentialstore', { name: 'key', cloud_type, credential_data }),
    )[2];
  expect(await create('ssh', { private_key: privateKey.slice(0, 100) })).toBe('credential_data.private_key');
  expect(await create('ssh', { private_key: privateKey })).toBe('credential_data.passphrase');
  expect(await create('ssh', { private_key: privateKey, passphrase: 'wrong' })).toBe(
    'credential_data.passphrase',
  );
  expect(await create('generic', { env: { A: '' } })).toBe('credential_data.env');
  expect(
    await create('ssh', { private_key: privateKey.replaceAll('\n', '\r\n'), passphrase: 'right' }),
  ).toBeUndefined();

  const add = async (name: string, more = {}) =>
    refusal(await request('POST', '/api/settings/parameters', { name, ...more }))[2];
  for (const name of ['db.host', 'db host', 'a|b', 'a}}', 'a[0]']) expect(await add(name), name).toBe('name');
  for (const name of ['db_host', 'db-host', 'Size', 'größe', '2fa'])
    expect(await add(name), name).toBeUndefined();
  expect(await add('empty', { sensitive: true, value: '' })).toBe('value');
});

test('PATCH clears fields, changes single users of a group, and sends a kept token to no new URL', async () => {
  const { path } = await server.createSpace(undefined, { color: 'green', icon: 'star' });
  expect(await call('PATCH', path, { color: null })).toMatchObject({ color: null, icon: 'star' });
  const [a, b, c] = [
    await addUser(server, {}, { first_name: 'A', last_name: 'Z' }),
    await addUser(server),
    await addUser(server),
  ];
  expect(await call('PATCH', `/api/accounts/users/${a.email}`, { last_name: null })).toMatchObject({
    first_name: 'A',
    last_name: null,
  });
  await call('POST', '/api/groups', { group_name: 'ops', description: 'Ops', users: [a.email, b.email] });
  expect(
    await call('PATCH', '/api/groups/ops', {
      description: null,
      add_users: [b.email, c.email],
      remove_users: [a.email],
    }),
  ).toMatchObject({ description: null, users: [b.email, c.email].sort() });

  const id = await call('POST', `${path}/subscriptions`, {
    name: 'w',
    target: { web_hook: 'http://localhost:1/a', token: 'theirs' },
    event_types: [],
  });
  await call('PATCH', `${path}/subscriptions/${id}`, { enabled: false });
  const moved = await request('PATCH', `${path}/subscriptions/${id}`, {
    target: { web_hook: 'http://localhost:1/b' },
  });
  expect(refusal(moved)).toEqual([422, 'token_required', 'target.token']);
  expect(await call('GET', `${path}/subscriptions`)).toMatchObject([
    { enabled: false, target: { web_hook: 'http://localhost:1/a', has_token: true } },
  ]);
});

test('an extension, a token and a webhook are made once for each Idempotency-Key', async () => {
  const space = await server.createSpace(APP);
  await call('PUT', `${space.path}/repositories/assets/blueprints/app/policies`, {
    max_duration: 'PT5H',
    default_extend: 'PT1H',
  });
  const environment = await space.launch('app', {}, { duration: 'PT1H' });
  async function twice(method: string, url: string, body?: object) {
    const [one, other] = await Promise.all(
      [1, 2].map(() => request(method, url, body, { 'idempotency-key': url })),
    );
    expect([one.status, other.body]).toEqual([200, one.body]);
    return one.body;
  }
  const { scheduled_end_time: end } = await twice('PUT', `${environment.path}/extend`, {});
  const { extension, details } = await call('GET', environment.path);
  const after = (hours: number) =>
    new Date(Date.parse(details.state.execution.start_time) + hours * 3_600_000).toISOString();
  expect([end, details.state.execution.retention.time]).toEqual([after(2), after(2)]);
  expect(extension).toEqual({
    can_extend: true,
    default_extend: 'PT1H',
    max_duration: 'PT5H',
    latest_end_time: after(5),
  });
  const reused = await request(
    'PUT',
    `${environment.path}/extend`,
    { duration: 'PT2H' },
    { 'idempotency-key': `${environment.path}/extend` },
  );
  expect(reused.body.errors[0].code).toBe('idempotency_key_reused');

  const { id, access_token } = await twice('POST', `/api/long-token/${space.name}/longtoken`);
  await call('PATCH', `/api/long-token/${space.name}/${id}`, { title: 'ci' });
  expect(
    await connectTo(server.url, access_token).call('GET', `/api/long-token/${space.name}/longtokens`),
  ).toMatchObject([{ title: 'ci' }]);
  await twice('POST', `${space.path}/subscriptions`, {
    name: 'w',
    target: { web_hook: 'http://localhost:1' },
    event_types: [],
  });
  expect(await call('GET', `${space.path}/subscriptions`)).toHaveLength(1);
});

test('a new password lifts the lock-out', async () => {
  const { email } = await addUser(server);
  const logIn = async (password: string) =>
    (await request('POST', '/api/accounts/any/login', { email, password })).status;
  await Promise.all(Array.from({ length: 10 }, () => logIn('wrong')));
  expect(await logIn('wrong')).toBe(429);
  await call('PUT', `/api/accounts/users/${email}`, { password: 'several unrelated words' });
  expect(await logIn('several unrelated words')).toBe(200);
});

test('a renamed environment is found by its new name, and its templates keep the old one', async () => {
  const space = await server.createSpace({
    'blueprints/app.yaml': blueprint({
      inputs: { n: { default: '1' } },
      outputs: { name: { value: '{{ environmentName }}-{{ .inputs.n }}' } },
      grains: { a: shellGrain('true {{ .inputs.n }}', { destroy: 'echo removing {{ environmentName }}' }) },
    }),
  });
  const environment = await space.launch('app', {}, { environment_name: 'old' });
  await space.launch('app', {}, { environment_name: 'taken' });
  const rename = (name: string) =>
    request('PUT', `${environment.path}/update_v2/${encodeURIComponent(name)}/rename`);
  expect(refusal(await rename('taken'))).toEqual([409, 'name_taken', 'name']);
  for (const name of ['between', 'pr/7 ü', 'pr/7 ü']) expect((await rename(name)).status).toBe(200);

  expect(
    (await call('GET', `${space.path}/environments/by-name/${encodeURIComponent('pr/7 ü')}?wait=60`)).id,
  ).toBe(environment.id);
  await environment.operate({ kind: 'update', inputs: { n: '2' } });
  expect(await environment.outputs()).toEqual({ name: 'old-2' });
  await environment.end();
  expect(await environment.log('a')).toContain('removing old');
  const { entries } = await call(
    'GET',
    `${space.path}/settings/audit?action=renameEnvironment&search=BETWEEN`,
  );
  expect(entries).toMatchObject([{ environment_id: environment.id, status: 200 }]);
});

test('labels and collaborators change what lists show, and to whom', async () => {
  const space = await server.createSpace(APP);
  const member = () => addUser(server, { [space.name]: 'Space Member' });
  const [early, late] = [await member(), await member()];
  const { path } = await space.launch(
    'app',
    {},
    {
      labels: [
        { key: 'team', value: 'a' },
        { key: 'team', value: 'b' },
        { key: 'old', value: 'x' },
      ],
      collaborators: { collaborators_emails: [early.email] },
    },
  );
  await early.call('PUT', `${path}/labels`, {
    added_labels: [{ key: 'pr' }, { key: 'team', value: 'b' }],
    removed_labels: [{ key: 'team', value: 'a' }, { key: 'old' }],
  });
  const [found] = await call('GET', `${space.path}/environments?labels=pr&labels=team:b`);
  expect(found.details.definition.labels).toEqual([
    { key: 'team', value: 'b' },
    { key: 'pr', value: '' },
  ]);

  const seenBy = async (user) => (await user.call('GET', `${space.path}/environments`)).length;
  await call('PUT', `${path}/collaborators`, { collaborators_emails: [late.email.toUpperCase()] });
  expect([await seenBy(early), await seenBy(late)]).toEqual([0, 1]);
  expect((await late.call('GET', path)).permissions).toEqual({ operate: true, force_end: false, own: false });

  await call('DELETE', `/api/accounts/users/${late.email}`);
  const successor = await addUser(server, { [space.name]: 'Space Member' }, { email: late.email });
  await call('PUT', `${path}/collaborators`, { collaborators_emails: [late.email, early.email] });
  expect([await seenBy(early), await seenBy(successor)]).toEqual([1, 0]);
  await call('PUT', `${path}/collaborators`, { collaborators_emails: null, all_space_members: false });
  expect(await seenBy(early)).toBe(0);
});
