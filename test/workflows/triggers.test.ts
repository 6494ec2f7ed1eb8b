import { expect, test } from 'vitest';
import { ansibleGrain, blueprint, shellGrain } from '../support/client.ts';
import { addUser } from '../support/people.ts';
import { startReceiver } from '../support/receiver.ts';
import { startTestServer } from '../support/server.ts';

// The scheduler looks every two seconds, so these tests wait side by side, each in a space of its own.
const server = await startTestServer();

const YEARLY = '0 0 1 7 *';
const APP = blueprint({ labels: [{ tier: 'db' }], grains: { app: shellGrain('true') } });
const cron = (more = {}) => ({ type: 'cron', cron: YEARLY, ...more });
const on = (...event: string[]) => ({ type: 'event', event });
const workflow = (
  triggers: object[],
  { command = 'true', keys = {}, ...fields }: Record<string, unknown> = {},
) =>
  blueprint({
    workflow: { scope: 'env', triggers, ...(keys as object) },
    grains: { job: shellGrain(command as string) },
    ...fields,
  });

async function createSpace(workflows: Record<string, string>, files = {}) {
  const space = await server.createSpace({
    'blueprints/app.yaml': APP,
    ...Object.fromEntries(Object.entries(workflows).map(([name, text]) => [`blueprints/${name}.yaml`, text])),
    ...files,
  });
  const enable = (name: string, launch_allowed = true, user: Pick<typeof server, 'call'> = server) =>
    user.call('PUT', `${space.path}/catalog/launch_allowed`, { blueprint_name: name, launch_allowed });
  for (const name of Object.keys(workflows)) await enable(name);
  async function push(changes: Record<string, string>) {
    await space.repository.commit(changes);
    await server.call('POST', `${space.path}/repositories/assets/update`);
    await server.call('GET', `${space.path}/blueprints`);
  }
  return { ...space, enable, push };
}

type Environment = { id: string; path: string };
const attached = (environment: Environment) => server.call('GET', `${environment.path}/workflows_v2`);
const read = async (environment: Environment, name: string) =>
  (await attached(environment)).find(({ blueprint_name }) => blueprint_name === name);
/** Oldest first, as "trigger: status reason". */
const history = (environment: Environment, name: string) => async () =>
  (await read(environment, name)).occurrences
    .map(({ trigger, status, reason }) => `${trigger}: ${status} ${reason?.code ?? ''}`.trim())
    .reverse();

/** The same for events that come together, in the order of their firings: a run that is slow to start is overtaken. */
const historyAsFired = (environment: Environment, name: string) => async () => {
  const lines: string[] = await history(environment, name)();
  const firings = await server.sql(
    `SELECT cause FROM firings WHERE environment_id = '${environment.id}' ORDER BY serial`,
  );
  const place = (line: string) => firings.findIndex(({ cause }) => line.startsWith(`${String(cause)}:`));
  return lines.sort((a, b) => place(a) - place(b));
};

async function makeDue(environment: Environment) {
  await attached(environment);
  await server.sql(
    `UPDATE schedules SET due_at = now() - interval '3 years' WHERE environment_id = '${environment.id}'`,
  );
}

test.concurrent(
  'a workflow attaches by labels, and follows edits, pushes and being disabled',
  async ({ expect }) => {
    const keys = { 'labels-selector': 'tier:db' };
    const space = await createSpace({
      backup: workflow([cron()], { keys }),
      web: workflow([cron()], { keys: { 'labels-selector': 'web' } }),
    });
    const offered = await server.call(
      'GET',
      `${space.path}/automation/workflows/launch_details?blueprint_name=app`,
    );
    expect(offered).toMatchObject([
      { workflow_name: 'backup', scheduler: { cron_expressions: [YEARLY], overridable: false } },
    ]);
    const app = await space.launch('app');
    const schedules = async () =>
      (
        await server.sql(
          `SELECT action, cron FROM schedules WHERE environment_id = '${app.id}' ORDER BY action`,
        )
      ).map(Object.values);
    expect(await attached(app)).toMatchObject([
      { blueprint_name: 'backup', next_occurrence: expect.stringContaining('-07-01T00:00'), errors: [] },
    ]);

    await server.call('PUT', `${app.path}/labels`, { added_labels: [{ key: 'web' }] });
    await space.push({ 'blueprints/backup.yaml': workflow([cron({ cron: '0 3 1 7 *' }), cron()], { keys }) });
    await expect.poll(schedules).toEqual([
      ['assets/backup', `0 3 1 7 *\n${YEARLY}`],
      ['assets/web', YEARLY],
    ]);
    expect(await server.call('GET', '/api/automation/workflows/web')).toMatchObject({
      yaml: expect.stringContaining('labels-selector: web'),
      space_definition: { specific_spaces: [space.name] },
    });

    await space.enable('web', false);
    await space.push({ 'blueprints/backup.yaml': 'grains: [' });
    await makeDue(app);
    await expect.poll(history(app, 'backup')).toEqual([expect.stringMatching(/^cron: Not Started \w+/)]);
    await expect.poll(schedules).toHaveLength(1);
  },
);

test.concurrent('a launch stores inputs and may change only the overridable crons', async ({ expect }) => {
  const inputs = {
    word: { type: 'string' },
    password: { sensitive: true },
    size: { 'allowed-values': ['s'], default: 's' },
  };
  const space = await createSpace({
    open: workflow([cron({ overridable: true }), { type: 'manual' }], {
      inputs,
      outputs: { said: { value: '{{ .inputs.word }}' } },
    }),
    fixed: workflow([cron()]),
  });
  const refusal = async (each: object) =>
    (
      await server.request('POST', `${space.path}/environments`, {
        blueprint_name: 'app',
        workflows_v2: [each],
      })
    ).body.errors[0].code;
  expect(await refusal({ blueprint_name: 'fixed', enabled: false })).toBe('not_overridable');
  expect(await refusal({ blueprint_name: 'fixed', cron_expression: ['* * * * *'] })).toBe('not_overridable');
  expect(await refusal({ blueprint_name: 'open', cron_expression: ['often'] })).toBe('invalid_cron');
  expect(await refusal({ blueprint_name: 'open', inputs: { size: 'xl' } })).toBe('invalid_input');
  expect(await refusal({ blueprint_name: 'opne' })).toBe('workflow_not_attached');

  const workflows = [
    {
      name: 'open',
      schedules: [{ scheduler: '0 5 2 7 *', overridden: true }],
      inputs_overrides: { password: 'canary-word' },
    },
  ];
  const app = await space.launch('app', {}, { workflows });
  expect(await read(app, 'open')).toMatchObject({
    cron_expression: ['0 5 2 7 *'],
    errors: [{ code: 'missing_input', path: 'inputs.word' }],
  });
  await makeDue(app);
  await expect.poll(history(app, 'open')).toEqual(['cron: Not Started missing_input']);

  const edited = await server.call('PATCH', `${app.path}/workflows_v2/open`, {
    inputs: { word: 'hello' },
    enabled: false,
  });
  expect(edited).toMatchObject({ cron_expression: [], next_occurrence: null, errors: [] });
  expect(JSON.stringify([edited, await server.sql('SELECT * FROM attachments')])).not.toContain(
    'canary-word',
  );
  const { ids } = await server.call('PUT', `${app.path}/workflows?workflow_name=open`);
  const run = server.environmentAt(space.path, ids[0]);
  await run.settled();
  expect(await run.outputs()).toEqual({ said: 'hello' });
  expect((await server.call('GET', `${app.path}/workflows`))[1].occurrences[0]).toMatchObject({
    status: 'Success',
    is_manual: true,
    steps: [{ name: 'job', status: 'Deployed', executed: true, actions: [{ status: 'Done' }] }],
    actions: [{ log: expect.stringContaining('/logs/'), error_response: null }],
  });
});

test.concurrent('a stored input is empty text only if it was given as exact', async ({ expect }) => {
  const inputs = { word: { default: 'usual' } };
  const outputs = { said: { value: '<{{ .inputs.word }}>' } };
  const space = await createSpace({ say: workflow([{ type: 'manual' }], { inputs, outputs }) });
  const app = await space.launch('app');
  await app.settled();
  for (const [exact_inputs, said] of [
    [true, '<>'],
    [false, '<usual>'],
  ]) {
    await server.call('PATCH', `${app.path}/workflows_v2/say`, { inputs: { word: '' }, exact_inputs });
    const { ids } = await server.call('PUT', `${app.path}/workflows?workflow_name=say`);
    const run = server.environmentAt(space.path, ids[0]);
    await run.settled();
    expect(await run.outputs()).toEqual({ said });
  }
});

test.concurrent(
  'missed times come to one run, and the next is skipped while that one runs',
  async ({ expect }) => {
    const space = await createSpace({ slow: workflow([cron()], { command: 'sleep 100' }) });
    const app = await space.launch('app');
    await makeDue(app);
    await expect.poll(history(app, 'slow')).toEqual(['cron: In Progress']);
    await makeDue(app);
    await expect
      .poll(history(app, 'slow'))
      .toEqual(['cron: In Progress', 'cron: Skipped previous_run_unfinished']);
    await server.environmentAt(space.path, (await read(app, 'slow')).occurrences[1].run_id).end();
  },
);

test.concurrent(
  "each of an environment's events triggers a workflow once, and a run's events trigger none",
  async ({ expect }) => {
    const events = [
      'Environment Launched',
      'Environment Extended',
      'Collaborator Added',
      'Environment Ended',
    ];
    const space = await createSpace({ all: workflow([on(...events)]) });
    const app = await space.launch('app', {}, { duration: 'PT1H' });
    await app.settled();
    await server.call('PUT', `${app.path}/extend`, { duration: 'PT1H' });
    for (const emails of [['dev@example.com'], []])
      await server.call('PUT', `${app.path}/collaborators`, { collaborators_emails: emails });
    const succeeded = events.map((event) => `${event}: Success`);
    await expect.poll(historyAsFired(app, 'all')).toEqual(succeeded.slice(0, 3));
    await app.end();
    await expect.poll(historyAsFired(app, 'all')).toEqual(succeeded);
    expect(await server.sql(`SELECT FROM firings WHERE workflow = 'assets/all'`)).toHaveLength(4);
  },
);

test.concurrent('a new commit and a changed parameter are each detected once', async ({ expect }) => {
  const space = await createSpace(
    { watch: workflow([on('Updates Detected', 'Parameter Updates Detected')]) },
    { 'blueprints/app.yaml': blueprint({ grains: { app: shellGrain('echo {{ .params.size }}') } }) },
  );
  await server.call('POST', `${space.path}/settings/parameters`, { name: 'size', value: 'small' });
  const app = await space.launch('app');
  await app.settled();
  await space.push({ README: 'new' });
  await expect.poll(history(app, 'watch')).toEqual(['Updates Detected: Success']);
  await server.call('PUT', `${space.path}/settings/parameters/size`, { value: 'large' });
  await expect
    .poll(history(app, 'watch'))
    .toEqual(['Updates Detected: Success', 'Parameter Updates Detected: Success']);
});

test.concurrent.for([
  [
    'Environment Extended',
    'PUT',
    'environments/{{ .bindings.environment_id }}/extend',
    '{"duration": "PT1M"}',
  ],
  ['Environment Launched', 'POST', 'environments', '{"blueprint_name": "bare"}'],
])(
  'a chain that passes through the API and %s stops after five runs',
  async ([event, method, path, body], { expect }) => {
    const command = `curl -fsS -X ${method} -H "Authorization: Bearer {{ .params.token }}" -d '${body}' "{{ .params.url }}/${path}"`;
    const space = await createSpace(
      { loop: workflow([on(event)], { command }) },
      { 'blueprints/bare.yaml': blueprint({ grains: { none: shellGrain('true', { when: false }) } }) },
    );
    // With the admin token, the requests of the other tests would continue this chain.
    const { token } = await addUser(server, { [space.name]: 'Space Developer' });
    await server.call('POST', `${space.path}/settings/parameters`, {
      name: 'token',
      value: token,
      sensitive: true,
    });
    await server.call('POST', `${space.path}/settings/parameters`, {
      name: 'url',
      value: server.url() + space.path,
    });
    const app = await space.launch('bare', {}, { duration: 'PT1H' });
    await server.call('PUT', `${app.path}/extend`, { duration: 'PT1M' });
    const firings = async () =>
      (
        await server.sql(`
        SELECT coalesce(problem::json ->> 'code', f.status::text) AS outcome FROM firings f
        JOIN environments e ON e.id = environment_id JOIN spaces s ON s.id = space_id WHERE s.name = '${space.name}' ORDER BY serial`)
      ).map(({ outcome }) => outcome);
    await expect.poll(firings).toEqual([...Array<string>(5).fill('started'), 'trigger_chain_too_long']);
  },
);

test.concurrent('events in quick succession are no chain, until fifty come in a row', async ({ expect }) => {
  const space = await createSpace({ note: workflow([on('Environment Extended')]) });
  const app = await space.launch('app', {}, { duration: 'PT1H' });
  const extend = () => server.call('PUT', `${app.path}/extend`, { duration: 'PT1M' });
  for (let count = 1; count <= 6; count++) {
    await extend();
    await expect.poll(history(app, 'note')).toEqual(Array(count).fill('Environment Extended: Success'));
  }
  await server.sql(`
    INSERT INTO firings (id, environment_id, workflow, cause, depth, status, at)
    SELECT gen_random_uuid(), '${app.id}', 'assets/other', 'Updates Detected', 1, 'failed', now() - make_interval(secs => n)
    FROM generate_series(1, 44) n`);
  await extend();
  await expect.poll(history(app, 'note')).toContain('Environment Extended: Skipped trigger_loop');
});

test.concurrent('failures, approvals and a forced end each trigger once', async ({ expect }) => {
  const events = [
    'Approval Request Approved',
    'Environment Active With Error',
    'Environment Ending Failed',
    'Environment Force Ended',
  ];
  const approver = await addUser(server);
  const fails = { commands: ['false'] };
  const grain = {
    kind: 'shell',
    spec: { activities: { deploy: fails, destroy: fails } },
    approvals: [{ name: 'go', channels: [{ type: 'user', users: [approver.email] }] }],
  };
  const space = await createSpace(
    { all: workflow([on(...events)]) },
    { 'blueprints/app.yaml': blueprint({ grains: { app: grain } }) },
  );
  const app = await space.launch('app');
  await server.call('POST', `${space.path}/users`, { email: approver.email, space_role: 'Space Member' });
  const succeeded = events.map((event) => `${event}: Success`);
  await app.settled();
  await app.decide('approve');
  await expect.poll(historyAsFired(app, 'all')).toEqual(succeeded.slice(0, 2));
  // An approver of the environment may not read its runs.
  const [{ occurrences }] = await approver.call('GET', `${app.path}/workflows`);
  expect(occurrences[0]).toMatchObject({ status: 'Success', steps: [], actions: [] });
  await app.end();
  await expect.poll(historyAsFired(app, 'all')).toEqual(succeeded.slice(0, 3));
  await server.call('DELETE', `${space.path}/environments/force/${app.id}`);
  await expect.poll(historyAsFired(app, 'all')).toEqual(succeeded);
});

test.concurrent(
  "a member's input stays a member's, and a workflow stops when its enabler goes",
  async ({ expect }) => {
    const space = await createSpace({
      risky: workflow([on('Environment Extended')], {
        inputs: { store: { type: 'string' } },
        grains: {
          job: ansibleGrain('site.yml', { source: { store: '{{ .inputs.store }}', path: 'site.yml' } }),
        },
      }),
    });
    await server.call('POST', `${space.path}/catalog`, { blueprint_name: 'app', repository_name: 'assets' });
    const member = await addUser(server, { [space.name]: 'Space Member' });
    const admin = await addUser(server, { [space.name]: 'Space Admin' });
    await space.enable('risky', true, admin);
    const workflows_v2 = [{ blueprint_name: 'risky', inputs: { store: 'assets' } }];
    const { id } = await member.call('POST', `${space.path}/environments`, {
      blueprint_name: 'app',
      duration: 'PT1H',
      workflows_v2,
    });
    const app = server.environmentAt(space.path, id);
    await app.settled();
    await member.call('PUT', `${app.path}/extend`, { duration: 'PT1H' });
    await expect.poll(history(app, 'risky')).toEqual(['Environment Extended: Not Started unsafe_source']);

    await server.call('DELETE', `/api/accounts/users/${admin.email}`);
    await addUser(server, { [space.name]: 'Space Admin' }, { email: admin.email });
    await member.call('PUT', `${app.path}/extend`, { duration: 'PT1H' });
    await expect
      .poll(history(app, 'risky'))
      .toContain('Environment Extended: Not Started enabler_lost_access');
    expect((await read(app, 'risky')).errors).toMatchObject([{ code: 'enabler_lost_access' }]);
  },
);

test('webhooks hear that a run started and failed, and nothing else of it', async () => {
  const space = await createSpace({ bad: workflow([{ type: 'manual' }], { command: 'false' }) });
  const app = await space.launch('app');
  await app.settled();
  const receiver = await startReceiver();
  await server.call('PUT', '/api/settings/webhooks', { allowed_targets: ['127.0.0.1'] });
  await server.call('POST', `${space.path}/subscriptions`, {
    name: 'all',
    target: { web_hook: receiver.url },
  });
  await server.call('PUT', `${app.path}/workflows?workflow_name=bad`);
  await expect.poll(receiver.events).toEqual(['WorkflowStarted', 'WorkflowFailed']);
  expect(receiver.calls[1]?.body.EventData).toMatchObject({
    workflow_name: 'bad',
    computed_status: 'Failed',
  });
});

test('an event that never occurs is a warning', async () => {
  const space = await createSpace({ idle: workflow([on('Environment Idle')]) });
  const [listed] = await server.call('GET', `${space.path}/blueprints?sub_type=workflow`);
  expect(listed.warnings).toMatchObject([{ code: 'event_never_occurs' }]);
});

test('a restore holds the crons, and skips what was waiting to start', async () => {
  const space = await createSpace(
    { nightly: workflow([cron(), on('Environment Launched')]) },
    { 'blueprints/app.yaml': blueprint({ grains: { app: shellGrain('sleep 100') } }) },
  );
  const app = await space.launch('app');
  await expect.poll(history(app, 'nightly')).toEqual(['Environment Launched: Waiting']);
  await server.sql(`UPDATE installation SET identity = 'another'`);
  await expect.poll(history(app, 'nightly')).toEqual(['Environment Launched: Skipped skipped_after_restore']);
  expect(await read(app, 'nightly')).toMatchObject({
    next_occurrence: null,
    errors: [{ code: 'held_after_restore' }],
  });
  await app.end();
});
