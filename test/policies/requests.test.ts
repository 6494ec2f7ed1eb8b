import { expect, test, vi } from 'vitest';
import { blueprint, shellGrain } from '../support/client.ts';
import { grainyard } from '../support/command-line.ts';
import { addUser } from '../support/people.ts';
import { startTestServer } from '../support/server.ts';
import { useOpa } from '../support/tools.ts';
import { APP, codeOf, createGovernedSpace, DURATION, LIMITS } from './setup.ts';

useOpa();
const server = await startTestServer();
const { call, request } = server;

const BY_SIZE = `package torque.environment
size := [each.value_v2.value | some each in input.inputs; each.name == "size"][0]
result := {"decision": data.sizes[size], "reason": sprintf("%v asks for %v", [input.user_email, size])}`;
const SIZES = { data: { sizes: { large: 'Manual', huge: 'Denied' } } };

type Environment = ReturnType<typeof server.environmentAt>;
const statusOf = async (environment: Environment) => (await environment.settled()).computed_status;
const endOf = async (environment: Environment) =>
  Date.parse((await environment.details()).state.execution.retention.time);
const pendingIn = async ({ path }: Environment) =>
  (await call('GET', `${path}/approvals?status=pending`)).approvals;

const timed = await createGovernedSpace(server, DURATION, { data: LIMITS });
const sized = await createGovernedSpace(server, BY_SIZE, SIZES, {
  'blueprints/job.yaml': blueprint({ ...APP, workflow: { scope: 'space' } }),
});

test('a policy refuses a long launch with its reason, and stores nothing', async () => {
  const reply = await timed.tryLaunch({ duration: 'P2D' });
  expect(codeOf(reply)).toBe('422 policy_denied');
  expect(reply.body.errors[0].message).toBe(
    `The policy "${timed.name}" refuses this: 1440 minutes is the most`,
  );
  expect((await timed.tryLaunch()).text).toContain('needs an end');
  const byName = await request('PUT', `${timed.path}/environments/by-name/long`, {
    blueprint_name: 'app',
    duration: 'P2D',
  });
  expect(codeOf(byName)).toBe('422 policy_denied');
  expect(await call('GET', `${timed.path}/environments`)).toEqual([]);
});

test('a policy sends a launch for approval, which its owner cannot give', async () => {
  const member = await addUser(server, { [timed.name]: 'Space Developer' });
  const { body } = await timed.tryLaunch({ duration: 'PT12H' }, member);
  expect(body.warnings).toMatchObject([{ code: 'approval_required' }]);
  const environment = server.environmentAt(timed.path, body.id);
  expect(await statusOf(environment)).toBe('Awaiting');
  expect(await environment.runs()).toEqual([]);
  const [approval] = await pendingIn(environment);
  expect(approval).toMatchObject({
    policy: timed.name,
    message: `${member.email} asks to launch app: it lasts long`,
  });
  const own = await member.request('POST', `${environment.path}/approvals/${approval.id}`, {
    decision: 'approve',
  });
  expect(own.status).toBe(403);
  const endBefore = await endOf(environment);
  await environment.decide('approve');
  expect(await statusOf(environment)).toBe('Active');
  expect(await endOf(environment)).toBeGreaterThan(endBefore);
});

test('a held launch that is denied, cancelled, ended or left alone ends with nothing run', async () => {
  const ways: ((environment: Environment) => Promise<unknown>)[] = [
    (environment) => environment.decide('deny'),
    async (environment) =>
      call('POST', `${environment.path}/operations/${(await environment.operations()).at(-1).id}/cancel`),
    (environment) => environment.end(),
    ({ id }) =>
      server.sql(
        `UPDATE approvals SET requested_at = now() - interval '25 hours' WHERE environment_id = '${id}'`,
      ),
  ];
  for (const stop of ways) {
    const environment = await timed.launch('app', {}, { duration: 'PT12H' });
    await environment.submit({ kind: 'update', inputs: { size: 'other' } });
    await stop(environment);
    await expect.poll(() => statusOf(environment)).toBe('Ended');
    expect([await environment.runs(), await pendingIn(environment)]).toEqual([[], []]);
  }
});

test('whatever makes an environment last longer is an extension', async () => {
  const environment = await timed.launch('app', {}, { duration: 'PT1H', environment_name: 'short' });
  await environment.settled();
  const extend = (duration: string) => request('PUT', `${environment.path}/extend`, { duration });
  expect((await extend('PT1H')).status).toBe(200);
  const end = await endOf(environment);
  const later = new Date(end + 48 * 3_600_000).toISOString();
  const refused = [
    await extend('P1D'),
    await request('PUT', `${environment.path}/scheduled_end_time?value=${later}`),
    await request('PUT', `${environment.path}/protection`, { enabled: true }),
    await request('PUT', `${timed.path}/environments/by-name/short`, {
      blueprint_name: 'app',
      duration: 'P2D',
    }),
  ];
  expect(refused.map(codeOf)).toEqual(refused.map(() => '422 policy_denied'));

  expect(await extend('PT9H')).toMatchObject({
    status: 202,
    body: { warnings: [{ code: 'approval_required' }] },
  });
  await extend('PT10H');
  expect([await statusOf(environment), await endOf(environment)]).toEqual(['Active', end]);
  expect(await pendingIn(environment)).toHaveLength(1);
  await environment.decide('approve');
  expect(await endOf(environment)).toBe(end + 10 * 3_600_000);
  await extend('PT1H');
  await server.sql(
    `UPDATE approvals SET requested_at = now() - interval '25 hours' WHERE environment_id = '${environment.id}'`,
  );
  await expect.poll(() => pendingIn(environment)).toEqual([]);
  await extend('PT1H');
  await environment.end();
  expect(await pendingIn(environment)).toEqual([]);
});

test('the command line says which policy holds a launch, and approves it', async () => {
  vi.stubEnv('GRAINYARD_TOKEN', server.token);
  vi.stubEnv('GRAINYARD_URL', server.url());
  vi.stubEnv('GRAINYARD_SPACE', sized.name);
  const { id } = await sized.launch('app', { size: 'large' });
  expect(await grainyard('status', id)).toMatchObject({
    code: 3,
    stdout: expect.stringContaining(`The policy "${sized.name}" requires an approval`),
  });
  expect(await grainyard('approve', id, '--wait')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('is Active'),
  });
  vi.unstubAllEnvs();
});

test('updates and rollbacks are judged, a queued one when its turn comes', async () => {
  const environment = await sized.launch('app');
  await environment.settled();
  const update = (size: string) => ({ kind: 'update', inputs: { size } });
  expect(codeOf(await request('POST', `${environment.path}/operations`, update('huge')))).toBe(
    '422 policy_denied',
  );

  const large = await environment.submit(update('large'));
  const queued = await environment.submit(update('huge'));
  expect((await environment.operation(large)).status).toBe('awaiting');
  await environment.decide('approve');
  await environment.operation(large);
  expect(await environment.operation(queued)).toMatchObject({
    status: 'failed',
    errors: [{ code: 'policy_denied' }],
  });
  expect((await environment.outputs()).size).toBe('large');

  const { revision } = await environment.operation(large);
  await environment.operate(update('small'));
  const rollback = await environment.operate({ kind: 'update', revision });
  expect(rollback.status).toBe('awaiting');
  await environment.decide('deny');
  expect([await statusOf(environment), (await environment.outputs()).size]).toEqual(['Active', 'small']);

  const reviewed = await environment.submit({ ...update('large'), review: true });
  await environment.decide('approve');
  await environment.operation(reviewed);
  expect(await pendingIn(environment)).toMatchObject([{ policy: null }]);
  await environment.decide('approve');
  expect((await environment.operation(reviewed)).status).toBe('succeeded');
});

test("a workflow's run is judged as a launch, and its approvers can be named", async () => {
  const approver = await addUser(server, { [sized.name]: 'Space Member' });
  await call('POST', '/api/groups', { group_name: 'Leads', users: [approver.email] });
  await call('PATCH', sized.policyPath, { approver_groups: ['Leads'], forbid_self_approval: true });
  await call('PATCH', '/api/groups/Leads', { group_name: 'Chiefs' });
  await call('PUT', `${sized.path}/catalog/launch_allowed`, { blueprint_name: 'job', launch_allowed: true });
  expect(codeOf(await sized.tryLaunch({ blueprint_name: 'job', inputs: { size: 'huge' } }))).toBe(
    '422 policy_denied',
  );

  const run = await sized.launch('job', { size: 'large' });
  const [{ id }] = await pendingIn(run);
  expect(codeOf(await request('POST', `${run.path}/approvals/${id}`, { decision: 'approve' }))).toBe(
    '403 self_approval',
  );
  await approver.environmentAt(sized.path, run.id).decide('approve');
  expect(await statusOf(run)).toBe('Success');
  const denied = await sized.launch('job', { size: 'large' });
  await denied.decide('deny');
  expect([await statusOf(denied), await denied.runs()]).toEqual(['Failed', []]);
});

test("an environment file's launch and update are judged as its registrar's", async () => {
  const push = async (size: string) => {
    const environment = { environment_name: 'web', owner_email: 'admin@localhost', state: 'active' };
    const file = {
      environment,
      inputs: { size: { default: size } },
      grains: { app: shellGrain('echo {{ .inputs.size }}') },
    };
    await sized.repository.commit({ 'environments/web.yaml': blueprint(file) });
    await call('POST', `${sized.path}/repositories/assets/update`);
  };
  const read = async () => JSON.stringify(await call('GET', `${sized.path}/eac?all=true`));
  const reaches = (words: string) => expect.poll(read).toContain(words);
  await push('huge');
  await reaches('web.yaml');
  await call('POST', `${sized.path}/eac/register`, {
    repository_name: 'assets',
    environment_file_name: 'web',
  });
  await reaches('admin@localhost asks for huge');
  await push('small');
  await reaches('"Applied"');
  await push('huge');
  await reaches('admin@localhost asks for huge');
});

test("a policy gets Torque's input, and no secret", async () => {
  const echo =
    'package torque.environment\nresult := {"decision": "Denied", "reason": json.marshal(object.filter(input, data.keys))}';
  const keys = [
    'blueprint',
    'inputs',
    'roles',
    'user_email',
    'duration_minutes',
    'extend_duration_minutes',
    'action_identifier',
  ];
  const space = await createGovernedSpace(server, echo, { data: { keys } });
  await call('POST', `${space.path}/labels`, { name: 'prod', color: 'blue' });
  await call('PUT', `${space.path}/catalog/labels`, {
    blueprint_name: 'app',
    repository_name: 'assets',
    labels: ['prod'],
  });
  const member = await addUser(server, { [space.name]: 'Space Member' });
  const { body, text } = await space.tryLaunch({ duration: 'PT90M' }, member);
  expect(text).not.toContain('hunter2');
  expect(JSON.parse(/\{.*/.exec(body.errors[0].message)![0])).toMatchObject({
    blueprint: {
      name: 'app',
      repository: 'assets',
      labels: ['prod'],
      grains: [{ kind: 'shell', name: 'app' }],
    },
    inputs: [
      { name: 'size', value_v2: { value: 'small' } },
      { name: 'password', sensitive: true },
    ],
    roles: { account_roles: ['Member'], space_roles: ['Space Member'] },
    ...{ user_email: member.email, duration_minutes: 90, extend_duration_minutes: null },
    action_identifier: { entity_type: 'Environment', entity_id: null, action_type: 'Launch' },
  });
});

test('simultaneous launches cannot pass a cap together, and the form is told of it', async () => {
  const cap =
    'package torque.consumption\nresult := {"decision": "Denied", "reason": "full"} if input.active_environments_in_space >= 2';
  const space = await createGovernedSpace(server, cap);
  const ask = () => call('GET', `${space.path}/environments/consumption/run_policies?blueprint_name=app`);
  expect(await ask()).toEqual({ canRunEnvironment: true, reason: null });
  const replies = await Promise.all([1, 2, 3, 4].map(() => space.tryLaunch()));
  expect(replies.map(({ status }) => status).sort()).toEqual([202, 202, 422, 422]);
  expect(await ask()).toEqual({ canRunEnvironment: false, reason: expect.stringContaining('full') });
});
