import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { createCanary } from '../support/canary.ts';
import { ansibleGrain, blueprint, exporting, nestedGrain, playbook, shellGrain } from '../support/client.ts';
import { addUser } from '../support/people.ts';
import { startTestServer } from '../support/server.ts';

const server = await startTestServer();
const [password, token] = [createCanary(), createCanary()];

const job = (command: string, more = {}) => ({ job: shellGrain(command, more) });
const bound = (command: string, workflow = {}, more = {}) =>
  blueprint({ workflow: { scope: 'env', ...workflow }, grains: job(command), ...more });
const exports = (command: string, ...outputs: string[]) => ({ name: 'main', command, outputs });
const exported = (grain: string, name: string) =>
  `{{ .grains.${grain}.activities.deploy.commands.main.outputs.${name} }}`;

const BOUND = {
  show: bound(
    'cat "$CONTRACT_FILE_PATH"',
    { 'labels-selector': 'tier:db' },
    {
      outputs: {
        read: {
          value: '{{ .bindings.environment_id }} {{ bindings.inputs.size }} {{ .bindings.outputs.url }}',
        },
      },
    },
  ),
  echo: bound('echo {{ .bindings.inputs.size }}'),
  token: bound(
    'echo {{ .bindings.outputs.token }}',
    {},
    { outputs: { copy: { value: '{{ .bindings.outputs.token }}' } } },
  ),
  password: bound('echo {{ .bindings.inputs.password | default: "none" }}'),
  all: bound('echo {{ .bindings }} | rev; rev "$CONTRACT_FILE_PATH"'),
  source: blueprint({
    workflow: { scope: 'env' },
    grains: {
      job: ansibleGrain('', { source: { store: '{{ .bindings.inputs.size }}', path: 'ping.yaml' } }),
    },
  }),
  slow: bound('sleep 60'),
  ops: bound('true', { triggers: [{ type: 'manual', groups: ['Ops'] }] }),
  nightly: bound('true', { triggers: [{ type: 'cron', cron: '0 0 29 2 *' }] }),
  host: blueprint({
    workflow: { scope: 'env_resource', 'resource-types': 'ansible_host' },
    grains: {
      job: ansibleGrain('contract.yaml', {
        inputs: { id: '{{ .bindings.grain_path }}/{{ .bindings.resource_id }}' },
      }),
    },
    outputs: { all: { value: '{{ .grains.job.outputs }}' } },
  }),
  bucket: bound('true', { scope: 'env_resource', 'resource-types': 'aws_s3_bucket' }),
};
const WORKFLOWS = {
  ...BOUND,
  disabled: bound('true'),
  report: blueprint({
    workflow: { scope: 'space', timeout: '{{ .inputs.minutes }}' },
    inputs: { command: { default: 'true' }, minutes: { default: 5 } },
    grains: {
      job: shellGrain(exports('export n=7; echo worked; {{ .inputs.command }}', 'n'), { destroy: 'false' }),
    },
    outputs: { n: { value: exported('job', 'n') } },
  }),
};
const space = await server.createSpace({
  ...Object.fromEntries(Object.entries(WORKFLOWS).map(([name, text]) => [`blueprints/${name}.yaml`, text])),
  'blueprints/db.yaml': blueprint({
    labels: [{ tier: 'db' }],
    inputs: {
      size: { default: 'small', description: 'How large' },
      password: { sensitive: true, default: 'unset-password' },
      token: { sensitive: true, default: 'unset-token' },
    },
    grains: {
      db: shellGrain(exports('export url=db://{{ .inputs.size }} inner=private', 'url', 'inner')),
    },
    outputs: {
      url: { value: exported('db', 'url') },
      token: { value: '{{ .inputs.token }}', sensitive: true },
    },
  }),
  'blueprints/hosts.yaml': blueprint({
    grains: {
      vm: ansibleGrain('ping.yaml', {
        'inventory-file': { all: { hosts: { web: { ansible_connection: 'local' } } } },
      }),
    },
  }),
  'blueprints/nests.yaml': blueprint({ grains: { inner: nestedGrain('blueprints/report.yaml') } }),
  'ping.yaml': '- { hosts: all, gather_facts: false, tasks: [{ debug: { msg: up } }] }',
  'contract.yaml': playbook(
    exporting({
      id: '{{ id }}',
      resources: "{{ (lookup('file', lookup('env', 'CONTRACT_FILE_PATH')) | from_json).resources }}",
    }),
  ),
});
const enable = (name: string, launch_allowed = true) =>
  server.request('PUT', `${space.path}/catalog/launch_allowed`, {
    blueprint_name: name,
    repository_name: 'assets',
    space_name: space.name,
    launch_allowed,
  });
for (const name of Object.keys(BOUND)) await enable(name);
await server.call('POST', `${space.path}/catalog`, { blueprint_name: 'db' });

const member = () => addUser(server, { [space.name]: 'Space Member' });
const [owner, collaborator, stranger] = [await member(), await member(), await member()];
const developer = await addUser(server, { [space.name]: 'Space Developer' });
type Client = Pick<typeof server, 'request' | 'call' | 'environmentAt'>;

async function launchDatabase(inputs = {}, client: Client = server, more = {}) {
  const { id } = await client.call('POST', `${space.path}/environments`, {
    blueprint_name: 'db',
    inputs,
    ...more,
  });
  const environment = client.environmentAt(space.path, id);
  expect((await environment.settled()).computed_status).toBe('Active');
  return environment;
}

const ask = (client: Client, name: string, environment_id: string, more = {}) =>
  client.request('POST', `${space.path}/environments`, {
    blueprint_name: name,
    entity_metadata: { type: 'env', environment_id },
    ...more,
  });

async function start(client: Client, name: string, environmentId: string, more = {}) {
  const reply = await ask(client, name, environmentId, more);
  expect(reply.status, reply.text).toBe(202);
  return client.environmentAt(space.path, reply.body.id);
}

const refusal = ({ status, body }) => `${status} ${body.errors?.[0].code}`;
const isWaiting = async ({ path }: { path: string }) => (await server.call('GET', path)).workflow_run.waiting;
const idsAt = async (path: string, client: Client = server) =>
  (await client.call('GET', `${space.path}/${path}`)).map(({ id }) => id);

const database = await launchDatabase({ password: password.secret, token: token.secret }, owner, {
  collaborators: { collaborators_emails: [collaborator.email] },
});

test('a run finishes as Success, keeps its outputs and log, and accepts no more requests', async () => {
  const run = await space.launch('report');
  expect(await run.settled()).toMatchObject({
    computed_status: 'Success',
    state: { current_state: 'inactive', errors: [] },
  });
  expect(await server.call('GET', run.path)).toMatchObject({
    is_workflow: true,
    entity_metadata: null,
    workflow_run: { trigger: 'manual', timeout_minutes: 5, waiting: false },
  });
  expect(refusal(await server.request('POST', `${run.path}/operations`, { kind: 'reconcile' }))).toBe(
    '409 wrong_state',
  );
  expect((await run.end()).computed_status).toBe('Success');
  expect(await run.outputs()).toEqual({ n: '7' });
  expect(await run.log('job')).toContain('worked');
  expect((await run.runs()).map(({ phase }) => phase)).toEqual(['deploy']);
});

test('a run whose grain fails is Failed', async () => {
  const run = await space.launch('report', { command: 'false' });
  expect(await run.settled()).toMatchObject({
    computed_status: 'Failed',
    state: { errors: [{ path: 'job' }] },
  });
});

test('a run never blocks a change, and is Failed when it is ended or times out', async () => {
  const environment = await launchDatabase();
  const [ended, late] = [
    await start(server, 'slow', environment.id),
    await start(server, 'slow', environment.id),
  ];
  for (const run of [ended, late]) await expect.poll(() => isWaiting(run)).toBe(false);
  expect((await late.details()).computed_status).toBe('In Progress');
  expect((await environment.operate({ kind: 'update', inputs: { size: 'large' } })).status).toBe('succeeded');
  await server.sql(`UPDATE workflow_runs SET deadline = now() WHERE environment_id = '${late.id}'`);
  expect(await ended.end()).toMatchObject({
    computed_status: 'Failed',
    state: { errors: [{ code: 'workflow_cancelled' }] },
  });
  const { computed_status, state } = await late.settled();
  expect([computed_status, state.errors[0].message]).toEqual([
    'Failed',
    'The run was stopped at its timeout of 1440 minutes.',
  ]);
});

test('a run begins with its request after a brief lock on its environment, and later after a long one', async () => {
  const holder = new pg.Client(server.options.databaseUrl);
  await holder.connect();
  onTestFinished(() => holder.end());
  const lock = () =>
    holder.query(`BEGIN; SELECT FROM environments WHERE id = '${database.id}' FOR NO KEY UPDATE`);

  await lock();
  // Postgres lets go as soon as someone waits, however busy this process is. The sweep never waits for this lock.
  const released = holder.query(`
    DO $$ BEGIN
      WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))
      LOOP PERFORM pg_sleep(0.01); END LOOP;
    END $$;
    COMMIT`);
  const prompt = await start(server, 'echo', database.id);
  expect(await isWaiting(prompt)).toBe(false);
  await released;

  await lock();
  const delayed = await start(server, 'echo', database.id);
  expect(await isWaiting(delayed)).toBe(true);
  await holder.query('COMMIT');
  for (const run of [prompt, delayed]) expect((await run.settled()).computed_status).toBe('Success');
});

test('a run waits for a change, and then reads the environment as that left it', async () => {
  const environment = await launchDatabase();
  await environment.operate({ kind: 'update', inputs: { size: 'large' }, review: true });
  const [run, dropped] = [
    await start(server, 'show', environment.id),
    await start(server, 'show', environment.id),
  ];
  expect(await server.call('GET', run.path)).toMatchObject({
    workflow_run: { waiting: true, begun_at: null },
    details: { computed_status: 'In Progress', state: { warnings: [{ code: 'waiting_for_environment' }] } },
  });
  expect((await dropped.end()).computed_status).toBe('Failed');
  expect(await run.runs()).toEqual([]);

  await environment.decide('approve');
  expect((await run.settled()).computed_status).toBe('Success');
  expect(await run.outputs()).toEqual({ read: `${environment.id} large db://large` });
  const log = await run.log('job');
  expect(JSON.parse(log.slice(log.indexOf('{\n'), log.lastIndexOf('}') + 1))).toEqual({
    id: environment.id,
    name: `db-${environment.id}`,
    owner_email: 'admin@localhost',
    last_used: expect.stringMatching(/^\d{4}-.*Z$/),
    inputs: [
      { name: 'size', type: 'string', value: 'large', sensitive: false, description: 'How large' },
      { name: 'password', type: 'string', value: '******', sensitive: true, description: '' },
      { name: 'token', type: 'string', value: '******', sensitive: true, description: '' },
    ],
    grains: {
      db: { kind: 'shell', path: 'db', outputs: { url: 'db://large', inner: 'private' } },
      root_blueprint: {
        kind: 'blueprint',
        path: 'root_blueprint',
        outputs: { url: 'db://large', token: '******' },
      },
    },
    resources: [],
  });
  expect(await dropped.runs()).toEqual([]);
});

test('a run fails if its environment ends while it waits, and none is started by hand afterwards', async () => {
  const environment = await launchDatabase();
  await environment.operate({ kind: 'update', inputs: { size: 'large' }, review: true });
  const run = await start(server, 'show', environment.id);
  await environment.end();
  expect(await run.settled()).toMatchObject({
    computed_status: 'Failed',
    state: { errors: [{ code: 'environment_ended' }] },
  });
  expect(refusal(await ask(server, 'show', environment.id))).toBe('409 environment_ended');
});

test("a resource's workflow takes the request of Torque's collection, and a playbook reads the contract", async () => {
  const environment = await space.launch('hosts');
  await environment.settled();
  const entity_metadata = {
    type: 'env_resource',
    environment_id: environment.id,
    grain_path: 'vm',
    resource_id: 'web',
  };
  const body = {
    ...{ environment_name: 'host-1', inputs: {}, source: { repository_name: 'assets' }, automation: 'false' },
    ...{
      owner_email: owner.email,
      entity_metadata,
      env_references_values: {},
      instantiation_name: 'host__1',
    },
  };
  const run = await start(server, 'host', '', body);
  expect((await run.settled()).state.errors).toEqual([]);
  expect(await server.call('GET', run.path)).toMatchObject({
    entity_metadata,
    workflow_instantiation_name: 'host__1',
  });
  expect((await run.outputs()).all).toEqual({
    id: 'vm/web',
    resources: [
      {
        grain_path: 'vm',
        resource_name: 'web',
        resource_type: 'ansible_host',
        identifier: 'web',
        attributes: expect.any(Object),
      },
    ],
  });
  expect((await owner.request('GET', run.path)).status).toBe(404);
  expect(refusal(await ask(server, 'bucket', '', body))).toBe('422 wrong_resource_type');
  const other = { entity_metadata: { ...entity_metadata, resource_id: 'gone' } };
  expect(refusal(await ask(server, 'host', '', other))).toBe('404 resource_not_found');
  expect(refusal(await ask(server, 'show', environment.id))).toBe('422 selector_mismatch');
});

test.each([
  ['409 workflow_not_enabled', server, 'disabled', {}],
  ['404 blueprint_not_found', owner, 'disabled', {}],
  ['404 blueprint_not_found', owner, 'report', { entity_metadata: undefined }],
  ['404 environment_not_found', stranger, 'show', {}],
  ['403 permission_denied', owner, 'ops', {}],
  ['403 permission_denied', owner, 'show', { source: { branch: 'other' } }],
  ['422 no_manual_trigger', server, 'nightly', {}],
  ['422 not_a_workflow', server, 'db', {}],
  ['422 wrong_scope', server, 'report', {}],
  ['422 wrong_scope', server, 'show', { entity_metadata: undefined }],
  ['422 bound_run_not_shared', collaborator, 'show', { collaborators: { all_space_members: true } }],
  ['422 invalid_timeout', server, 'report', { entity_metadata: undefined, inputs: { minutes: 1 } }],
  ['422 is_workflow', server, 'nests', { entity_metadata: undefined }],
  ['422 binding_withheld', server, 'password', {}],
  ['422 binding_withheld', collaborator, 'token', {}],
  ['422 binding_withheld', developer, 'token', {}],
])('refusal %#: %s', async (expected, client, name, more) => {
  expect(refusal(await ask(client, name, database.id, more))).toBe(expected);
});

test('a manual trigger admits the members of its groups', async () => {
  await server.call('POST', '/api/groups', { group_name: 'ops', users: [collaborator.email] });
  expect((await ask(collaborator, 'ops', database.id)).status).toBe(202);
});

test('a sensitive output stays sensitive, and only the owner who ran the workflow reveals it', async () => {
  const run = await start(owner, 'token', database.id);
  await run.settled();
  expect(await owner.call('GET', `${run.path}/outputs?reveal=true`)).toEqual({ copy: token.secret });
  for (const reader of [collaborator, developer]) {
    const seen = reader.environmentAt(space.path, run.id);
    expect(
      token.isIn(JSON.stringify([await seen.details(), await seen.outputs(), await seen.log('job')])),
    ).toBe(false);
    expect((await reader.request('GET', `${run.path}/outputs?reveal=true`)).status).toBe(403);
  }
  expect((await stranger.request('GET', run.path)).status).toBe(404);
  expect(await idsAt('workflow_runs', stranger)).toEqual([]);
  expect(await idsAt('workflow_runs?workflow_name=token', collaborator)).toEqual([run.id]);
  const sharing = await owner.request('PUT', `${run.path}/collaborators`, { all_space_members: true });
  expect(refusal(sharing)).toBe('409 bound_run_not_shared');
});

test("a collaborator's run is given no secret and no grain's output, even where masking would not find them", async () => {
  const run = await start(collaborator, 'all', database.id);
  expect((await run.settled()).computed_status).toBe('Success');
  const given = (await run.log('job')).split('').reverse().join('');
  expect(given).toContain('db://small');
  expect([password.isIn(given), token.isIn(given), given.includes('private')]).toEqual([false, false, false]);
});

test("a member's input stays their text in a workflow that an admin runs", async () => {
  const size = 'x; echo $((6*7))';
  const environment = await launchDatabase({ size }, owner);
  const run = await start(server, 'echo', environment.id);
  await run.settled();
  expect(await run.log('job')).toContain(`${size}\n`);
  expect(refusal(await ask(server, 'source', environment.id))).toBe('422 unsafe_source');
});

test('an input that is made sensitive later is masked in the runs that read it', async () => {
  const inline = (sensitive: boolean) =>
    Buffer.from(blueprint({ inputs: { size: { sensitive } }, grains: job('true') })).toString('base64');
  const environment = await launchDatabase({ size: 'once-plain-text' }, server, {
    base64_standalone_blueprint: inline(false),
  });
  const run = await start(server, 'echo', environment.id);
  await run.settled();
  expect(await run.log('job')).toContain('once-plain-text');
  const body = { blueprint_name: 'db', base64_standalone_blueprint: inline(true) };
  await server.call('PUT', `${space.path}/environments/by-name/db-${environment.id}`, body);
  await expect.poll(() => run.log('job')).not.toContain('once-plain-text');
});

test('a repeated key gives the same run', async () => {
  const body = { blueprint_name: 'echo', entity_metadata: { type: 'env', environment_id: database.id } };
  const send = (sent: object, key: string) =>
    server.request('POST', `${space.path}/environments`, sent, { 'idempotency-key': key });
  for (const sent of [body, { blueprint_name: 'report' }]) {
    const replies = await Promise.all([1, 2].map(() => send(sent, sent.blueprint_name)));
    replies.push(await send(sent, sent.blueprint_name));
    expect(replies.map(({ status, body }) => [status, body.id])).toEqual(
      Array(3).fill([202, replies[0]?.body.id]),
    );
    // The test of retention needs every run of `report` to have ended.
    await server.environmentAt(space.path, replies[0]?.body.id).settled();
  }
});

test('runs and workflows are listed only when they are asked for', async () => {
  const environment = await launchDatabase();
  const runs = [await start(server, 'echo', environment.id), await start(server, 'echo', environment.id)];
  const [first, second] = runs.map(({ id }) => id);
  await Promise.all(runs.map((run) => run.settled()));
  const page = await server.request(
    'GET',
    `${space.path}/workflow_runs?environment_id=${environment.id}&status=Success&take=1`,
  );
  expect([page.body.map(({ id }) => id), page.headers.get('x-total-count')]).toEqual([[second], '2']);
  expect(await idsAt('environments?sub_type=workflow')).toContain(first);
  const { environment_list, paging_info } = await server.call('GET', `${space.path}/environments/v2`);
  expect(environment_list.filter(({ is_workflow }) => is_workflow)).toEqual([]);
  expect(paging_info.full_count).toBe(environment_list.length);

  const names = async (path: string, client: Client = server) =>
    (await client.call('GET', `${space.path}/${path}`)).map(({ name }) => name);
  await server.call('POST', `${space.path}/catalog`, { blueprint_name: 'show' });
  await server.call('POST', `${space.path}/catalog`, { blueprint_name: 'report' });
  expect(await names('blueprints/?sub_type=workflow')).toEqual(Object.keys(WORKFLOWS).sort());
  expect(await names('blueprints/?sub_type=workflow', owner)).not.toContain('disabled');
  expect(await names('blueprints')).not.toContain('report');
  expect(await names('catalog', owner)).toEqual(['db', 'report']);
});

test('a workflow stays enabled through a sync, until it is disabled', async () => {
  await space.repository.commit({ README: 'changed' });
  await server.call('POST', `${space.path}/repositories/assets/update`);
  const { details } = await server.call('GET', `${space.path}/catalog/echo?repository_name=assets`);
  expect(details).toMatchObject({
    scope: 'env',
    launch_allowed: true,
    workflow: { enabled_by: 'admin@localhost' },
  });
  await enable('echo', false);
  expect(refusal(await ask(server, 'echo', database.id))).toBe('409 workflow_not_enabled');
  expect(refusal(await enable('db'))).toBe('422 not_a_workflow');
});

test('retention removes old runs, and the count of environments stays right', async () => {
  await server.sql(
    `UPDATE environments SET ended_at = now() - interval '9 days' WHERE is_workflow AND blueprint_name = 'report' AND ended_at IS NOT NULL`,
  );
  await server.restart({ keepEnvironmentDays: 1 });
  await expect.poll(() => idsAt('workflow_runs?workflow_name=report')).toEqual([]);
  const { environment_list, paging_info } = await server.call('GET', `${space.path}/environments/v2`);
  expect(paging_info.full_count).toBe(environment_list.length);
});
