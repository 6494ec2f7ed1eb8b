// The requests of Torque's Terraform provider for an apply, a change and a destroy, in its order and with its bodies.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { blueprint, shellGrain } from '../../support/client.ts';
import { createRepository } from '../../support/git.ts';
import { startTestServer, temporaryDirectory, type TestServer } from '../../support/server.ts';
import { callAsTorque } from './caller.ts';

const S = '/api/spaces/team';
const B = `${S}/repositories/infra/blueprints/web`;
const ITEM = { blueprint_name: 'web', repository_name: 'infra' };
const SPACE = { color: 'darkGreen', icon: 'flow', users_count: 0, groups_count: 0 };
const TAG = { name: 'cost', value: 'shared', scope: 'blueprint', description: '', possible_values: null };
const POLICIES = {
  ...{ max_duration: '', default_duration: 'PT2H', default_extend: 'PT2H' },
  ...{ max_active_environments: null, always_on: false, allow_scheduling: false },
};

let server: TestServer;
let call: ReturnType<typeof callAsTorque>;
let environment: ReturnType<TestServer['environmentAt']>;
let iconKey: string;
/** The teardown lasts until this file exists. */
let gate: string;

const readItem = async () => (await call(200, 'GET', `${S}/blueprints`))[0];

beforeAll(async () => {
  server = await startTestServer({ isolation: 'off' });
  call = callAsTorque(server);
  gate = join(await temporaryDirectory(), 'gate');
});

test('an apply creates a space with its tags, a catalog item and an environment', async () => {
  const destroy = `until [ -e ${gate} ]; do sleep 0.05; done; echo {{ .params.region }}`;
  const { path } = await createRepository({
    'blueprints/web.yaml': blueprint({ layout: {}, grains: { a: shellGrain('true', { destroy }) } }),
  });
  await call(200, 'POST', '/api/spaces', { ...SPACE, name: 'team' });
  await call(202, 'POST', `${S}/repositories`, {
    ...{ repository_url: `file://${path}`, repository_name: 'infra', repository_type: 'github' },
    ...{ branch: 'main', access_token: null, eac_auto_registration: false },
  });
  await call(200, 'POST', `${S}/settings/parameters`, {
    name: 'region',
    value: 'eu',
    sensitive: true,
    description: '',
  });
  await call(200, 'POST', '/api/settings/tags', TAG);
  await call(200, 'POST', `${S}/settings/tags`, { name: 'cost', value: 'team' });
  await call(200, 'POST', `${B}/settings/tags`, { name: 'cost', value: 'web' });
  await call(200, 'POST', `${S}/labels`, { name: 'db', color: '', quick_filter: false });
  await call(200, 'POST', '/api/environments/labels', { key: 'tier', value: 'db' });

  const upload = [
    ...['--edge', 'Content-Disposition: form-data; name="file"; filename="logo.svg"'],
    ...['Content-Type: image/svg+xml', '', '<svg/>', '--edge--', ''],
  ].join('\r\n');
  const headers = { 'content-type': 'multipart/form-data; boundary=edge' };
  expect((await server.request('POST', `${S}/blueprint_icons`, upload, headers)).status).toBe(200);
  const icons = await call(200, 'GET', `${S}/blueprint_icons`);
  expect(icons).toEqual([{ file_name: 'logo.svg', key: expect.any(String) }]);
  iconKey = icons[0].key;

  await call(200, 'PUT', `${S}/catalog/icons`, { ...ITEM, custom_icon_key: iconKey });
  await call(200, 'PUT', `${B}/policies`, { ...POLICIES, allow_scheduling: true });
  await call(200, 'PUT', `${S}/blueprints/display_name`, { ...ITEM, display_name: 'Web shop' });
  await call(200, 'POST', `${S}/catalog`, ITEM);
  await call(200, 'PUT', `${S}/catalog/labels`, { ...ITEM, labels: ['db'] });
  await call(200, 'POST', `${S}/asset-library/web`);

  const launched = await call(202, 'POST', `${S}/environments`, {
    ...{ environment_name: 'one', blueprint_name: 'web', owner_email: '', description: '', id: '' },
    ...{ inputs: {}, tags: { activity_type: 'demo' }, automation: true, workflows: null },
    ...{ scheduled_end_time: '', duration: '' },
    collaborators: { collaborators_emails: null, all_space_members: false },
    blueprint_source: { BlueprintName: null, RepositoryName: null, Branch: null, Commit: null },
  });
  // The provider reads the reply as a map of texts, and this blueprint has a warning.
  expect(Object.values(launched).filter((value) => value !== null && typeof value !== 'string')).toEqual([]);
  environment = server.environmentAt(S, launched.id);
  expect((await environment.settled()).definition.tags.slice(-2)).toMatchObject([
    { name: 'cost', value: 'web' },
    { name: 'activity_type', value: 'demo' },
  ]);
});

test('a refresh reads back what was applied', async () => {
  expect(await call(200, 'GET', '/api/settings/tags')).toMatchObject([{ ...TAG, description: null }]);
  expect(await call(200, 'GET', `${S}/settings/tags`)).toMatchObject([{ name: 'cost', value: 'team' }]);
  expect(await call(200, 'GET', `${B}/settings/tags`)).toMatchObject([{ name: 'cost', value: 'web' }]);
  expect(await call(200, 'GET', '/api/environments/labels/tier?label_value=db')).toEqual({
    key: 'tier',
    value: 'db',
  });
  expect(await call(200, 'GET', `${S}/asset-library`)).toMatchObject([{ name: 'web' }]);
  expect(await readItem()).toMatchObject({
    ...{ display_name: 'Web shop', enabled: true, has_icon: true, labels: [{ name: 'db', color: 'grey' }] },
    tags: [{ name: 'cost', default_value: 'web' }],
    policies: { default_duration: 'PT2H', allow_scheduling: true },
  });
  expect((await call(200, 'GET', `${S}/catalog/web/presentation`)).icon).toBe(
    `data:image/svg+xml;base64,${btoa('<svg/>')}`,
  );
});

test('a second apply changes each of them, and keeps a setting that the provider does not know', async () => {
  await server.call('PUT', `${B}/policies`, { forbid_self_approval: true });
  await call(200, 'PUT', S, { ...SPACE, name: 'team', color: 'pink' });
  await call(200, 'PUT', '/api/settings/tags/cost', { ...TAG, name: 'budget' });
  await call(200, 'PUT', `${S}/settings/tags/budget`, { name: 'budget', value: 'ours' });
  await call(200, 'PUT', `${B}/settings/tags/budget`, { name: 'budget', value: 'shop' });
  const label = { name: 'data', color: 'teal', quick_filter: true };
  await call(200, 'PUT', `${S}/labels/update`, { ...label, original_name: 'db' });
  await call(200, 'PUT', '/api/environments/labels/tier?label_value=db', { key: 'tier', value: 'web' });
  await call(200, 'PUT', `${B}/policies`, {
    ...POLICIES,
    default_duration: '',
    default_extend: '',
    always_on: true,
  });
  await call(200, 'PUT', `${S}/catalog/icons`, { ...ITEM, icon: 'nodes' });
  await call(200, 'PUT', `${environment.path}/update_v2/two/rename`);

  expect(await readItem()).toMatchObject({
    ...{ has_icon: false, labels: [label], policies: { always_on: true, forbid_self_approval: true } },
    tags: [{ name: 'budget', default_value: 'shop' }],
  });
  expect((await environment.details()).definition.metadata.name).toBe('two');
});

test('a destroy removes everything, without waiting for the environment to end', async () => {
  await call(202, 'DELETE', environment.path);
  await call(200, 'DELETE', `${S}/asset-library/web?repository_name=infra`);
  await call(200, 'DELETE', `${S}/catalog/web?repository_name=infra`);
  await call(200, 'PUT', `${S}/catalog/icons`, { ...ITEM, icon: 'nodes' });
  await call(200, 'PUT', `${B}/policies`, POLICIES);
  await call(200, 'PUT', `${S}/blueprints/display_name`, { ...ITEM, display_name: 'web' });
  await call(200, 'PUT', `${S}/catalog/labels`, { ...ITEM, labels: null });
  await call(200, 'DELETE', `${B}/settings/tags/budget`);
  expect(await readItem()).toMatchObject({
    ...{ display_name: 'web', enabled: false, labels: [] },
    tags: [{ default_value: 'ours' }],
  });

  await call(200, 'DELETE', `${S}/settings/tags/budget`);
  await call(200, 'DELETE', '/api/settings/tags/budget');
  await call(200, 'DELETE', `${S}/blueprint_icons`, { key: iconKey });
  await call(200, 'DELETE', `${S}/labels?name=data`);
  await call(200, 'DELETE', '/api/environments/labels/tier?label_value=web');
  for (const list of ['asset-library', 'blueprint_icons', 'labels', 'settings/tags'])
    expect(await call(200, 'GET', `${S}/${list}`)).toEqual([]);
  expect(await call(200, 'GET', '/api/environments/labels')).toEqual([]);
  await call(202, 'DELETE', `${S}/repositories?repository_name=infra`);

  const parameter = `${S}/settings/parameters/region`;
  const removal = call(200, 'DELETE', parameter).then(() => call(200, 'DELETE', S));
  // Other clients are refused at once.
  const refused = [await server.request('DELETE', parameter), await server.request('DELETE', S)];
  await writeFile(gate, '');
  expect(refused).toMatchObject([{ status: 409 }, { status: 409 }]);
  await removal;
  await call(404, 'GET', S);
});
