import { beforeAll, expect, test } from 'vitest';
import { ansibleGrain, blueprint, nestedGrain, playbook, shellGrain } from '../../support/client.ts';
import { addUser } from '../../support/people.ts';
import { startTestServer, type TestServer } from '../../support/server.ts';
import { callAsTorque } from './caller.ts';
import * as shapes from './shapes.ts';

const files = {
  'blueprints/app.yaml': blueprint({
    inputs: { size: { default: 'small' }, zones: { type: 'list', default: ['a'] } },
    outputs: { zones: { value: '{{ .inputs.zones }}' } },
    grains: { outer: nestedGrain('blueprints/inner.yaml', { word: '{{ .inputs.size }}' }) },
  }),
  'blueprints/inner.yaml': blueprint({
    inputs: { word: { default: 'none' } },
    grains: { say: shellGrain('echo "size {{ .inputs.word }}"') },
  }),
  'blueprints/site.yaml': blueprint({ grains: { web: ansibleGrain('site.yaml') } }),
  'site.yaml': playbook(),
  'blueprints/broken.yaml': blueprint({ grains: { a: shellGrain('exit 3', { destroy: 'exit 4' }) } }),
};

/** What the provider sends for a resource that sets nothing optional. */
const BARE_LAUNCH = {
  environment_name: '',
  blueprint_name: 'inner',
  owner_email: '',
  description: '',
  inputs: null,
  tags: null,
  collaborators: { collaborators_emails: null, all_space_members: false },
  automation: true,
  scheduled_end_time: '',
  duration: '',
  id: '',
  blueprint_source: { BlueprintName: null, RepositoryName: null, Branch: null, Commit: null },
  workflows: null,
};

let server: TestServer;
let space: Awaited<ReturnType<TestServer['createSpace']>>;
let call: ReturnType<typeof callAsTorque>;

beforeAll(async () => {
  server = await startTestServer();
  space = await server.createSpace(files);
  call = callAsTorque(server);
});

async function launch(fields: object) {
  const { id } = await call(202, 'POST', `${space.path}/environments`, { ...BARE_LAUNCH, ...fields });
  return server.environmentAt(space.path, id);
}

test("an environment has Torque's shapes and statuses from launch to end", async () => {
  expect(
    await call(200, 'GET', `${space.path}/automation/workflows/launch_details?blueprint_name=app`),
  ).toEqual([]);
  const { id, path, settled } = await launch({
    blueprint_name: 'app',
    duration: 'PT2H',
    inputs: { zones: '["a", "b"]' },
    collaborators: { collaborators_emails: ['qa@example.com'], all_space_members: 'true' },
    source: { repository_name: 'assets', branch: 'main', commit: '' },
  });
  const read = async () => shapes.environment.parse(await call(200, 'GET', `${path}/`));
  expect((await read()).details.computed_status).toMatch(/^(Launching|Active)$/);

  await settled();
  const { details, collaborators_info } = await read();
  expect(collaborators_info).toEqual({
    collaborators: [{ email: 'qa@example.com' }],
    all_space_members: true,
  });
  expect(details).toMatchObject({
    computed_status: 'Active',
    definition: { metadata: { name: expect.stringMatching(/\w/), automation: true } },
    state: { current_state: 'active', outputs: [{ name: 'zones', value: '["a","b"]' }] },
  });
  const [
    {
      grains: [say],
    },
  ] = details.state.grains;
  expect(say.state.stages).toMatchObject([{ name: 'Deploy', activities: [{ name: 'Deploy' }] }]);
  expect(await call(200, 'GET', say.state.stages[0].activities[0].log)).toContain('size small');

  await call(200, 'PUT', `${path}/scheduled_end_time?value=2999-01-01T00:00:00`);
  await call(200, 'PUT', `${path}/extend`, { duration: 'PT1H' });
  expect((await read()).details.state.execution.retention.time).toBe('2999-01-01T01:00:00.000Z');

  await call(202, 'DELETE', path, {});
  await settled();
  await call(202, 'DELETE', `${path}/`);
  expect((await read()).details).toMatchObject({
    computed_status: 'Ended',
    state: { current_state: 'inactive', execution: { end_time: expect.any(String) } },
  });

  const feed = shapes.feedItem
    .array()
    .parse(await call(200, 'GET', `/api/settings/environmentfeed?sandbox_id=${id}`));
  expect(feed[0]).toMatchObject({ sandbox_id: id, actor: 'admin@localhost' });
  const list = await call(200, 'GET', `${space.path}/environments/?active_only=false&count=0&filter=`);
  const page = await call(
    200,
    'GET',
    `${space.path}/environments/v2?name=&sort_by=start_time&sort_by_direction=1`,
  );
  for (const items of [list, page.environment_list])
    expect(shapes.listItem.array().parse(items)[0].id).toBe(id);
});

test('an update names its grain by id or path, with its commit and inputs in either spelling', async () => {
  const { path, settled } = await launch({ blueprint_name: 'site' });
  const [{ id }] = (await settled()).state.grains;
  const unset = { id: null, path: '', commit_hash: '', commit: null, branch: '', tag: null, inputs: null };

  for (const [method, route, name, field, inputs] of [
    ['POST', 'update_v2', { id }, 'commit_hash', { word: 'update_v2' }],
    ['PUT', 'update_env', { path: 'web' }, 'commit', [{ name: 'word', value: 'update_env' }]],
  ] as const) {
    const commit = await space.repository.commit({ README: route });
    const grain = { ...unset, ...name, [field]: commit, inputs };
    await call(200, method, `${path}/${route}`, { grains: [grain] });
    expect(await settled()).toMatchObject({
      computed_status: 'Active',
      state: { grains: [{ sources: [{ commit }], inputs: [{ name: 'word', value: route }] }] },
    });
  }
});

test('a failure shows as Error, is rerun by reconcile, and can be force-ended', async () => {
  const { id, path, settled, runs } = await launch({ blueprint_name: 'broken' });
  const { details } = shapes.environment.parse(await call(200, 'GET', `${path}?wait=100`));
  const [grain] = details.state.grains;
  expect(details.computed_status).toBe('Active With Error');
  expect(grain.state.stages[0].activities).toMatchObject([{ status: 'Error', errors: [{}] }]);

  for (const body of [{ grain_paths: null, grain_ids: [grain.id] }, { grain_paths: ['a'] }, '']) {
    await call(200, 'POST', `${path}/reconcile`, body);
    await settled();
  }
  expect(await runs()).toHaveLength(4);

  await call(202, 'DELETE', path, '');
  expect((await settled()).computed_status).toBe('Terminating Failed');
  await call(202, 'DELETE', `${space.path}/environments/force/${id}`, '');
  expect(await settled()).toMatchObject({
    computed_status: 'Force Ended',
    state: { current_state: 'inactive' },
  });
});

test('release ends an environment without its teardown', async () => {
  const { path, settled, runs } = await launch({ blueprint_name: 'broken' });
  await settled();
  await call(202, 'DELETE', `${path}/release`, {});
  expect((await settled()).state.current_state).toBe('inactive');
  expect(await runs()).toMatchObject([{ phase: 'deploy' }]);
});

test("an owner has the user's names, however the address is written, and a stranger has every key", async () => {
  const user = await addUser(
    server,
    { [space.name]: 'Space Member' },
    { first_name: 'First', last_name: 'Last' },
  );
  const { join_date } = await call(200, 'GET', `/api/accounts/users/${user.email}`);
  const email = user.email.toUpperCase();
  const owner = {
    email,
    join_date,
    first_name: 'First',
    last_name: 'Last',
    display_first_name: 'First',
    display_last_name: 'Last',
  };
  const { path } = await launch({ owner_email: email });
  expect((await call(200, 'GET', path)).owner).toEqual(owner);
  expect(await user.call('GET', `${space.path}/environments?filter=my`)).toMatchObject([{ owner }]);

  await launch({ owner_email: 'a_b@example.com' });
  const ownedBy = async (address: string) =>
    (await call(200, 'GET', `${space.path}/environments/v2?owner_email=${address}`)).environment_list;
  expect(await ownedBy('%25@example.com')).toEqual([]);
  expect(shapes.listItem.array().parse(await ownedBy('A_B@example.com'))).toMatchObject([
    { owner: { first_name: null, join_date: expect.any(String), display_first_name: 'a_b@example.com' } },
  ]);
});

test('agents are listed for a space and for the account', async () => {
  for (const path of [`${space.path}/agents`, '/api/settings/agents']) {
    expect(shapes.agent.array().parse(await call(200, 'GET', path))).toMatchObject([{ status: 'active' }]);
  }
});
