import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { holdEnvironments } from '../../src/environments/store/holds.ts';
import { openDatabase } from '../../src/db/database.ts';
import { blueprint, shellGrain } from '../support/client.ts';
import type { Files } from '../support/git.ts';
import { addUser } from '../support/people.ts';
import { startTestServer } from '../support/server.ts';

const server = await startTestServer();
// Both servers take the jobs, so each exact count of operations also shows that none is asked for twice.
const { databaseUrl, adminToken, secretKey, log } = server.options;
await startTestServer({ databaseUrl, adminToken, secretKey, concurrency: 0 });
const { call, request } = server;

const PATH = 'environments/web.yaml';
const URL = `assets/${PATH}`;

function file(environment = {}, { size = 'small', ...rest }: Record<string, unknown> = {}) {
  return blueprint({
    environment: { environment_name: 'web', owner_email: 'admin@localhost', state: 'active', ...environment },
    inputs: { size: { type: 'string', default: size } },
    outputs: { size: { value: '{{ .inputs.size }}' } },
    grains: { app: shellGrain('echo {{ .inputs.size }}') },
    ...rest,
  });
}

async function createSpace(files: Files = { [PATH]: file() }) {
  const space = await server.createSpace(files);
  // The list of files waits only briefly for a sync, and then gives the statuses of the commit before.
  const synced = () =>
    expect
      .poll(() => call('GET', `${space.path}/repositories`), { interval: 40 })
      .toMatchObject([{ status: 'Connected' }]);
  await synced();
  const read = async (url = URL) =>
    (await call('GET', `${space.path}/eac?all=true`)).find((each) => each.url === url);
  /** Waits until the file has that status, and gives the file. */
  async function reaches(status: string, url = URL) {
    let found;
    await expect.poll(async () => (found = await read(url)), { interval: 40 }).toMatchObject({ status });
    return found;
  }
  return {
    ...{ ...space, read, reaches },
    async register(name = 'web', user = server as Pick<typeof server, 'call'>) {
      await user.call('POST', `${space.path}/eac/register`, {
        repository_name: 'assets',
        environment_file_name: name,
      });
    },
    async push(changes: Files) {
      const commit = await space.repository.commit(changes);
      await call('POST', `${space.path}/repositories/assets/update`);
      await synced();
      return commit;
    },
    environment: async (status = 'Applied') =>
      server.environmentAt(space.path, (await reaches(status)).environment_id),
  };
}

const history = async (environment) =>
  (await environment.operations()).map(({ kind, status }) => `${kind} ${status}`).reverse();
const codes = ({ errors, validation_errors }) => [...validation_errors, ...errors].map(({ code }) => code);

test('a push changes the environment, a broken push does not, and "state: inactive" ends it', async () => {
  const space = await createSpace({
    [PATH]: file({ labels: { team: 'a' } }),
    'environments/vars.yaml': 'environment: prod',
  });
  expect(await call('GET', `${space.path}/eac/registration_candidates`)).toMatchObject([
    { url: URL, inputs: { size: 'small' } },
  ]);
  expect(await call('GET', `${space.path}/environments`)).toEqual([]);
  expect(await call('GET', `${space.path}/blueprints`)).toEqual([]);
  await space.register();
  const environment = await space.environment();

  const changed = file({ environment_name: 'www', labels: { team: 'b' }, duration: '4h' }, { size: 'large' });
  const commit = await space.push({ [PATH]: changed });
  await space.reaches('Applied');
  expect(await environment.outputs()).toEqual({ size: 'large' });
  expect((await environment.operations())[0]).toMatchObject({
    trigger: 'file',
    actor: `${URL}@${commit.slice(0, 12)}`,
  });
  expect(await call('GET', `${space.path}/environments?labels=EaC:Active`)).toMatchObject([
    {
      eac: { url: URL, enabled: true },
      details: {
        definition: {
          metadata: { name: 'www' },
          labels: [
            { key: 'team', value: 'b' },
            { key: 'EaC:Active', system_label: true },
          ],
        },
        state: { execution: { retention: { kind: 'time' } } },
      },
    },
  ]);

  await space.push({ [PATH]: 'grains: [' });
  expect((await space.reaches('Invalid')).validation_errors).toMatchObject([{ line: 1 }]);
  await space.push({ [PATH]: null });
  expect(codes(await space.reaches('Error'))).toEqual(['file_deleted']);
  await space.push({ [PATH]: changed });
  await space.reaches('Applied');

  await space.push({ [PATH]: file({ state: 'inactive' }) });
  await space.reaches('Inactive');
  expect(await history(environment)).toEqual(['launch succeeded', 'update succeeded', 'end succeeded']);
  await space.push({ [PATH]: file() });
  expect((await space.environment()).id).not.toBe(environment.id);
});

test('only a commit that changes a source causes an update, and one that fails is not repeated', async () => {
  const grains = { app: shellGrain('sh app.sh', { files: [{ path: 'app.sh' }] }) };
  const space = await createSpace({ [PATH]: file({}, { grains }), 'app.sh': 'true' });
  await space.register();
  const environment = await space.environment();
  await space.push({ 'app.sh': 'false' });
  expect((await space.reaches('Failed')).errors).toHaveLength(1);
  await space.push({ README: 'unrelated', 'environments/other.yaml': file() });
  await space.reaches('Failed');
  await space.push({ 'app.sh': 'echo mended' });
  await space.reaches('Applied');
  expect(await history(environment)).toEqual(['launch succeeded', 'update failed', 'update succeeded']);
  // An update by hand reads the same file, which no catalog has.
  expect(await environment.operate({ kind: 'update', latest: true })).toMatchObject({ status: 'succeeded' });
  await space.reaches('Overridden');
});

test('a removal waits for a review, which a newer push supersedes, unless the file allows it', async () => {
  const of = (...names: string[]) => ({
    grains: Object.fromEntries(names.map((name) => [name, shellGrain('true')])),
  });
  const space = await createSpace({ [PATH]: file({}, of('a', 'b', 'c')) });
  await space.register();
  const environment = await space.environment();
  await space.push({ [PATH]: file({}, of('a')) });
  await space.reaches('Awaiting');
  await space.push({ [PATH]: file({}, of('a', 'b')) });
  await space.reaches('Awaiting');
  expect((await environment.operations())[0].options).toEqual({ review: true, allow_removal: true });
  await environment.decide('approve');
  await space.reaches('Applied');
  expect((await environment.details()).state.grains.map(({ path }) => path)).toEqual(['a', 'b']);
  await space.push({ [PATH]: file({ auto_approve: true }, of('a')) });
  await space.reaches('Applied');
  expect(await history(environment)).toEqual([
    'launch succeeded',
    'update cancelled',
    'update succeeded',
    'update succeeded',
  ]);
});

test('a push during an operation is applied after it', async () => {
  const approvals = [{ name: 'go', channels: [{ type: 'user', users: ['admin@localhost'] }] }];
  const grains = { app: shellGrain('true', { approvals }) };
  const space = await createSpace({ [PATH]: file({}, { grains }) });
  await space.register();
  const environment = await space.environment('Awaiting');
  await space.push({ [PATH]: file({}, { size: 'large', grains }) });
  await space.reaches('Awaiting');
  await environment.decide('approve');
  await space.reaches('Applied');
  expect(await environment.outputs()).toEqual({ size: 'large' });
});

test('a taken name and protection hold a file back, and an end by hand is not undone', async () => {
  const space = await createSpace({
    [PATH]: file(),
    'blueprints/web.yaml': blueprint({ grains: { a: shellGrain('true') } }),
  });
  const other = await space.launch('web', {}, { environment_name: 'web' });
  await space.register();
  expect(codes(await space.reaches('Error'))).toEqual(['name_taken']);
  await other.end();
  await space.register();
  const environment = await space.environment();
  await call('PUT', `${environment.path}/protection`, { enabled: true });
  await space.push({ [PATH]: file({ state: 'inactive' }) });
  expect(codes(await space.reaches('Error'))).toEqual(['environment_protected']);
  await space.push({ [PATH]: file() });
  await space.reaches('Applied');
  await call('PUT', `${environment.path}/protection`, { enabled: false });
  await environment.end();
  await space.push({ [PATH]: file({}, { size: 'large' }) });
  expect(await space.reaches('Ended')).toMatchObject({ environment_id: environment.id });
  expect(await history(environment)).toEqual(['launch succeeded', 'end succeeded']);
});

test('a file acts with the rights of whoever registered it, in its own space, and never as an account admin', async () => {
  const space = await createSpace();
  const developer = await addUser(server, { [space.name]: 'Space Developer' });
  await space.register('web', developer);
  const environment = await space.environment();
  await space.push({ [PATH]: file({ spaces: ['default'] }) });
  expect(codes(await space.reaches('Invalid'))).toEqual(['other_space']);
  await space.push({ [PATH]: file({ owner_email: developer.email }) });
  expect(codes(await space.reaches('Error'))).toEqual(['owner_changed']);
  await call('DELETE', `/api/accounts/users/${developer.email}`);
  await space.push({ [PATH]: file({}, { size: 'large' }) });
  expect(codes(await space.reaches('Error'))).toEqual(['registrar_lost_access']);
  await space.register();
  await space.reaches('Applied');
  expect(await history(environment)).toEqual(['launch succeeded', 'update succeeded']);
  const askedByAdmin = `SELECT id FROM operations WHERE environment_id = '${environment.id}' AND asked_by_admin`;
  expect(await server.sql(askedByAdmin)).toEqual([]);
});

test('a renamed file takes its environment along, until that is detached', async () => {
  const space = await createSpace();
  await space.register();
  const environment = await space.environment();
  const url = 'assets/live/web.yml';
  await space.push({ [PATH]: null, 'live/.environments': '', 'live/web.yml': file() });
  await space.register();
  expect(await space.reaches('Applied', url)).toMatchObject({ environment_id: environment.id });
  await call('PUT', `${environment.path}/eac/detach`);
  expect(await call('GET', `${space.path}/eac`)).toMatchObject([
    { url, status: 'Disabled', environment_id: null },
  ]);
  expect((await request('DELETE', `${environment.path}/eac`)).status).toBe(409);
  await call('DELETE', `${space.path}/eac/unregister`, { eac_url: url });
  await space.reaches('Not Registered', url);
});

test('a file uses a published environment, which its own file ends only once it is unused', async () => {
  const app = 'environments/app.yaml';
  const appFile = (environment = {}, size = 'small') =>
    file(
      { environment_name: 'app', env_references_values: { db: 'web' }, ...environment },
      {
        size,
        env_references: { db: null },
        outputs: { db: { value: '{{ .env_references.db.outputs.size }}' } },
      },
    );
  const space = await createSpace({ [PATH]: file(), [app]: appFile() });
  await space.register();
  const database = await space.environment();
  await call('POST', `${database.path}/publish`, {});
  await space.register('app.yaml');
  const user = server.environmentAt(
    space.path,
    (await space.reaches('Applied', `assets/${app}`)).environment_id,
  );
  expect(await user.outputs()).toEqual({ db: 'small' });
  expect(parse(await call('GET', `${user.path}/eac`)).environment.env_references_values).toEqual({
    db: database.id,
  });

  await call('POST', `${database.path}/unpublish`, {});
  await space.push({ [PATH]: file({ state: 'inactive' }), [app]: appFile({}, 'large') });
  await space.reaches('Applied', `assets/${app}`);
  expect(codes(await space.reaches('Error'))).toEqual(['environment_in_use']);
  await user.end();
  await space.push({});
  await space.reaches('Inactive');
});

test('connecting a repository launches nothing, with eac_auto_registration or for the second time', async () => {
  const space = await createSpace({ README: '' });
  await call('DELETE', `${space.path}/repositories?repository_name=assets`);
  await space.repository.commit({
    [PATH]: file(),
    'flows/.workflows': '',
    'flows/job.yaml': blueprint({ grains: { a: shellGrain('true') } }),
  });
  const repository = {
    repository_name: 'assets',
    repository_url: space.repository.path,
    eac_auto_registration: true,
  };
  await call('POST', `${space.path}/repositories`, repository);
  expect(await space.reaches('Disabled')).toMatchObject({ registered: true, environment_id: null });
  expect(await call('GET', `${space.path}/blueprints`)).toMatchObject([{ name: 'job' }]);
  await call('PUT', `${space.path}/eac/enable`, { eac_path: URL, enable: true });
  const environment = await space.environment();
  await call('DELETE', `${space.path}/repositories?repository_name=assets`);
  expect(codes(await space.reaches('Error'))).toEqual(['repository_not_found']);
  await call('POST', `${space.path}/repositories`, repository);
  await space.reaches('Disabled');
  await call('DELETE', `${environment.path}/eac`);
  await environment.settled();
  expect(await history(environment)).toEqual(['launch succeeded', 'end succeeded']);
});

test('an export holds no secret, and a plan previews it', async () => {
  const inputs = {
    text: null,
    list: { type: 'list' },
    key: { type: 'string', sensitive: true, default: 'first-secret' },
  };
  const space = await createSpace({
    'blueprints/web.yaml': blueprint({ inputs, grains: { a: shellGrain('true') } }),
  });
  const environment = await space.launch(
    'web',
    { text: '{{ x }}', list: ['{{ y }}', 1], key: 'second-secret' },
    { environment_name: 'web' },
  );
  await environment.settled();
  const text = await call('GET', `${environment.path}/eac`);
  expect(text).not.toContain('-secret');
  expect(parse(text, { logLevel: 'silent' }).environment).toEqual({
    environment_name: 'web',
    owner_email: 'admin@localhost',
    state: 'active',
  });

  const edited = text.replace('sensitive: true', 'default: none').replace('  a:', '  b:');
  const { request_handle: handle } = await call('POST', `${environment.path}/plan`, {
    env_yaml_content: edited,
  });
  expect((await environment.operation(handle)).inputs.map(({ name }) => name)).toEqual(['key']);
  const { status, plan } = await call('GET', `${environment.path}/plan/${handle}`);
  expect(status).toBe('Done');
  expect(plan.environment.grains.find(({ path }) => path === 'a').content).toContain('destroyed');
});

test('after a restore a file changes nothing until an admin resumes', async () => {
  const space = await createSpace();
  await space.register();
  const environment = await space.environment();
  const db = openDatabase(databaseUrl, log);
  await holdEnvironments(db.prisma).finally(() => db.close());
  await space.push({ [PATH]: file({}, { size: 'large' }) });
  await space.reaches('Held');
  expect((await call('GET', '/api/settings/restore')).environment_files).toContainEqual({
    url: URL,
    space_name: space.name,
  });
  await call('POST', '/api/settings/restore/resume');
  await space.reaches('Applied');
  expect(await environment.outputs()).toEqual({ size: 'large' });
});

test('an export tells of an input that an update gave to one grain', async () => {
  const space = await createSpace({
    'blueprints/web.yaml': blueprint({ grains: { a: shellGrain('true') } }),
  });
  const environment = await space.launch('web');
  await environment.settled();
  await call('POST', `${environment.path}/update_v2`, { grains: [{ path: 'a', inputs: { size: 'xl' } }] });
  await environment.settled();
  expect(await call('GET', `${environment.path}/eac`)).toContain('# - a: the input size');
});

test('a sync reads a commit again that another release has read', async () => {
  const space = await createSpace({
    'jobs/.workflows': '',
    'jobs/a.yaml': blueprint({ grains: { a: shellGrain('true') } }),
  });
  await server.sql(`
    WITH older AS (
      UPDATE repositories SET scanned_by = NULL WHERE space_id = (SELECT id FROM spaces WHERE name = '${space.name}') RETURNING id)
    DELETE FROM blueprints WHERE repository_id IN (SELECT id FROM older)`);
  await call('POST', `${space.path}/repositories/assets/update`);
  expect(await call('GET', `${space.path}/blueprints`)).toMatchObject([{ name: 'a' }]);
});

test('"blueprint_commit" and a group of collaborators apply, and an export keeps what the file said', async () => {
  const { email } = await addUser(server);
  await call('POST', '/api/groups', { group_name: 'testers', users: [email] });
  const space = await createSpace({ README: '' });
  const commit = await space.push({ README: 'Pinned' });
  const kept = { blueprint_commit: commit, duration: '4h', auto_approve: true };
  await space.push({ [PATH]: file({ ...kept, collaborators: { collaborators_groups: ['Testers'] } }) });
  await space.register();
  const environment = await space.environment();
  expect(parse(await call('GET', `${environment.path}/eac`)).environment).toMatchObject({
    ...kept,
    collaborators: { collaborators_emails: [email] },
  });
});
