import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { ansibleGrain, blueprint } from '../support/client.ts';
import { addUser } from '../support/people.ts';
import { startTestServer, type TestServer } from '../support/server.ts';
import { standInFor } from '../support/stand-in.ts';

const app = (version: string) =>
  blueprint({
    inputs: { size: { default: 'small' } },
    outputs: { version: { value: version } },
    grains: {
      web: ansibleGrain('site.yaml', { inputs: [{ size: '{{ .inputs.size }}' }] }),
      db: ansibleGrain('site.yaml'),
    },
  });

let server: TestServer;
let space: Awaited<ReturnType<TestServer['createSpace']>>;
let agent: ReturnType<typeof standInFor>;

beforeAll(async () => {
  server = await startTestServer({ concurrency: 0 });
  agent = standInFor(server);
  space = await server.createSpace({ 'blueprints/app.yaml': app('one'), 'site.yaml': '' });
  await space.repository.git('tag', '--annotate', '--message=First', 'v1');
  await space.repository.git('branch', 'old');
  await space.repository.commit({ 'blueprints/app.yaml': app('two') });
  await server.call('POST', `${space.path}/repositories/assets/update`);
});

async function deploy(fields = {}) {
  const environment = await space.launch('app', {}, fields);
  await agent.work(environment);
  return environment;
}

const launch = (fields: object, query = '') =>
  server.request('POST', `${space.path}/environments${query}`, { blueprint_name: 'app', ...fields });

const refusalOf = (path: string) => ({
  status: 400,
  body: { errors: expect.arrayContaining([expect.objectContaining({ path })]) },
});

describe('a field that asks for less', () => {
  let environment: Awaited<ReturnType<typeof deploy>>;
  beforeEach(async () => {
    environment ??= await deploy({ duration: 'PT1H' });
  });

  test.each([
    [{ dry_run: true }, 'dry_run'],
    [{ dryRun: 'true' }, 'dryRun'],
    [{ 'DRY-RUN': 1 }, 'DRY-RUN'],
    [{ dry_rnu: true }, 'dry_rnu'],
    [{ check: true }, 'check'],
    [{ ansible_check_mode: true }, 'ansible_check_mode'],
    [{ plan_only: true }, 'plan_only'],
    [{ job_type: 'check' }, 'job_type'],
    [{ apply: false }, 'apply'],
    [{ limit: 'web1' }, 'limit'],
    [{ skip_tags: ['restart'] }, 'skip_tags'],
    [{ host_limit: 'web1' }, 'host_limit'],
    [{ selected_grains: ['web'] }, 'selected_grains'],
    [{ apply_changes: false }, 'apply_changes'],
    [{ branch_name: 'dev' }, 'branch_name'],
    [{ tags: 'config' }, 'tags'],
    [{ targets: ['vm'] }, 'targets'],
    [{ grain_paths: ['web'] }, 'grain_paths'],
    [{ options: { limit: 'web1' } }, 'options.limit'],
    [{ grains: [{ path: 'web', limit: 'web1' }] }, 'grains.0.limit'],
    [{ grains: [{ path: 'web', input: { size: 'large' } }] }, 'grains.0.input'],
    [{ grains: [{ path: 'web', brnach: 'old' }] }, 'grains.0.brnach'],
    [{ grains: [{ path: 'web', version: 'v1' }] }, 'grains.0.version'],
    [{ grains: [{ path: 'web', commit: 'aaaa', commit_hash: 'bbbb' }] }, 'grains.0.commit'],
    [{ source: { branch: 'old' } }, 'source.branch'],
    [{ space_name: 'another' }, 'space_name'],
  ])('refuses the update %j', async (fields, path) => {
    const body = { inputs: { size: 'large' }, ...fields };
    expect(await server.request('POST', `${environment.path}/update_v2`, body)).toMatchObject(
      refusalOf(path),
    );
    expect(await environment.runs()).toHaveLength(2);
  });

  test('is refused on every route that deploys or destroys, in the body and in the query', async () => {
    const { id, path } = environment;
    const routes: [string, string, object?][] = [
      ['POST', `${space.path}/environments`, { blueprint_name: 'app' }],
      ['POST', `${space.path}/sandbox`, { blueprint_name: 'app' }],
      ['POST', `${path}/update_v2`, { inputs: { size: 'large' } }],
      ['PUT', `${path}/update_env`, { inputs: { size: 'large' } }],
      ['POST', `${path}/reconcile`, { grain_paths: ['web'] }],
      ['POST', `${path}/approvals/any`, { decision: 'approve' }],
      ['POST', `${path}/runs/any/cancel`],
      ['PUT', `${path}/extend`, { duration: 'PT1H' }],
      ['DELETE', path],
      ['DELETE', `${path}/release`],
      ['DELETE', `${space.path}/sandbox/${id}`],
      ['DELETE', `${space.path}/environments/force/${id}`],
    ];
    for (const [method, url, body] of routes) {
      expect(await server.request(method, url, { ...body, limit: 'web1' }), url).toMatchObject(
        refusalOf('limit'),
      );
      expect(await server.request(method, `${url}?dry_run`, body), url).toMatchObject(refusalOf('dry_run'));
    }
    expect((await environment.details()).computed_status).toBe('Active');
  });

  test.each([
    ['POST', '/reconcile', { grain_id: 'web' }, 'grain_id'],
    ['POST', '/reconcile', { inputs: { size: 'large' } }, 'inputs'],
    ['POST', '/reconcile?grain_paths=web', {}, 'grain_paths'],
    ['DELETE', '', { grains: ['web'] }, 'grains'],
    ['DELETE', '?keep_resources=true', undefined, 'keep_resources'],
    ['DELETE', '?destroy=false', undefined, 'destroy'],
  ])('refuses %s E%s with %j', async (method, end, body, path) => {
    expect(await server.request(method, environment.path + end, body)).toMatchObject(refusalOf(path));
  });
});

test('the reply names the fields that were ignored, and default values ask for nothing', async () => {
  const environment = await deploy();
  const reply = await server.call('POST', `${environment.path}/update_v2?ticket=7`, {
    ...{ dry_run: false, limit: '', tags: [], entity_metadata: null },
    ...{ space_name: space.name, metadata: { branch: 'main', host: 'ci' } },
    grains: [{ path: 'web', inputs: { size: 'large' }, note: 'bigger' }],
  });
  expect(reply.warnings).toMatchObject(
    ['ticket', 'dry_run', 'tags', 'space_name', 'metadata', 'grains.0.note'].map((path) => ({
      code: 'ignored_field',
      path,
    })),
  );
  expect(await agent.work(environment)).toEqual(['deploy web']);
  expect(await server.call('POST', `${environment.path}/reconcile`, { grains: [{ path: 'db' }] })).toEqual({
    operation_id: expect.any(String),
  });
  expect(await agent.work(environment)).toEqual(['deploy db']);
  expect(await server.call('DELETE', `${environment.path}/release?force=true`)).toMatchObject({
    warnings: [{ path: 'force' }],
  });
});

test("a launch takes the extras of Torque's clients", async () => {
  const extras = {
    workflows: [{ name: 'sleep', schedules: [{ scheduler: '0 0 * * *' }] }],
    descripton: 'A slip',
  };
  expect(
    await launch({ ...extras, entity_metadata: { type: null }, instantiation_name: 'nightly' }),
  ).toMatchObject({
    status: 202,
    body: { warnings: Object.keys(extras).map((path) => ({ path })) },
  });
});

test.each([
  [{ source: { tag: 'v1' } }],
  [{ source: { repositoryName: 'assets', Branch: 'old' } }],
  [{ source: { repository_name: 'assets' }, blueprint_source: { Branch: 'old' } }],
])('a launch with %j deploys that ref', async (fields) => {
  expect(await (await deploy(fields)).outputs()).toEqual({ version: 'one' });
});

test.each([
  [{ branch: 'old' }, 'branch'],
  [{ tag: 'v1' }, 'tag'],
  [{ commit: 'abcd' }, 'commit'],
  [{ source: { ref: 'old' } }, 'source.ref'],
  [{ source: { branch: 'old', tag: 'v1' } }, 'source'],
  [{ source: { branch: 'old' }, blueprint_source: { Branch: 'main' } }, 'branch'],
  [{ source: { blueprint_name: 'other' } }, 'blueprint_name'],
  [{ source: { branch: 'old' }, base64_standalone_blueprint: btoa(app('inline')) }, 'source'],
  [{ entity_metadata: { type: 'env' } }, 'entity_metadata'],
  [{ input: { size: 'large' } }, 'input'],
  [{ duraton: 'PT1H' }, 'duraton'],
  [{ inputs: { size: 'large' }, Inputs: { size: 'small' } }, 'inputs'],
])('a launch with %j is refused', async (fields, path) => {
  expect(await launch(fields)).toMatchObject(refusalOf(path));
});

test('a member cannot launch from a tag', async () => {
  const member = await addUser(server, { [space.name]: 'Space Member' });
  await server.call('POST', `${space.path}/catalog`, { blueprint_name: 'app' });
  const body = { blueprint_name: 'app', source: { tag: 'v1' } };
  expect((await member.request('POST', `${space.path}/environments`, body)).status).toBe(403);
});

test('settings refuse a dry run, and a slip that would lose a field', async () => {
  expect(
    await server.request('DELETE', `${space.path}/repositories?repository_name=assets&dry_run=true`),
  ).toMatchObject(refusalOf('dry_run'));
  expect(
    await server.request('POST', `${space.path}/settings/parameters`, {
      name: 'key',
      value: 'hunter22',
      sensitve: true,
    }),
  ).toMatchObject(refusalOf('sensitve'));
});

test("null removes a repository's login", async () => {
  const { path, name } = await server.createSpace();
  await server.sql(
    `UPDATE repositories SET credential_name = 'old' WHERE space_id = (SELECT id FROM spaces WHERE name = '${name}')`,
  );
  await server.call('PUT', `${path}/repositories/assets`, { credential_name: null });
  expect(await server.call('GET', `${path}/repositories`)).toMatchObject([{ credential_name: null }]);
});

test('a body with thousands of fields is refused', async () => {
  const fields = Object.fromEntries(Array.from({ length: 2001 }, (_, index) => [`field${String(index)}`, 1]));
  expect((await launch(fields)).body.message).toContain('more than 2000 fields');
  expect((await launch({ labels: Array(100_000).fill({}) })).body.message).toContain(
    'more than 20000 fields',
  );
});
