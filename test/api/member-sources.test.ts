import { expect, test } from 'vitest';
import { ansibleGrain, blueprint, nestedGrain, playbook, shellGrain } from '../support/client.ts';
import { addUser } from '../support/people.ts';
import { startTestServer } from '../support/server.ts';

const server = await startTestServer();

const withSource = (source: object, input = {}) =>
  blueprint({ inputs: { app: input }, grains: { web: ansibleGrain('', { source }) } });
const inApps = { path: 'apps/{{ .inputs.app }}.yml' };
const blueprints = {
  folder: withSource(inApps),
  leading: withSource({ path: '{{ .inputs.app }}/web.yml' }),
  store: withSource({ store: '{{ .inputs.app }}', path: 'apps/shop.yml' }),
  listed: withSource(inApps, { 'allowed-values': ['shop', '../admin/wipe'] }),
  default: withSource(inApps, { default: '../admin/wipe' }),
  named: withSource({ path: 'apps/{{ environmentName }}.yml' }),
  nesting: blueprint({
    inputs: { app: {} },
    grains: { inner: nestedGrain('blueprints/folder.yaml', { app: '{{ .inputs.app | downcase }}' }) },
  }),
  echoed: blueprint({
    inputs: { app: {} },
    grains: {
      echo: shellGrain({ name: 'echo', command: 'export APP={{ .inputs.app }}', outputs: ['APP'] }),
      web: ansibleGrain('apps/{{ .grains.echo.outputs.APP }}.yml', {}, 'echo'),
    },
  }),
};
const space = await server.createSpace({
  ...Object.fromEntries(Object.entries(blueprints).map(([name, text]) => [`blueprints/${name}.yaml`, text])),
  ...Object.fromEntries(
    ['apps/shop.yml', 'apps/web.yml', 'admin/wipe.yml'].map((path) => [path, playbook()]),
  ),
});
for (const blueprint_name of Object.keys(blueprints))
  await server.call('POST', `${space.path}/catalog`, { blueprint_name });
const member = await addUser(server, { [space.name]: 'Space Member' });

async function plan(user: Pick<typeof member, 'request'>, blueprint_name: string, app: string) {
  const { body } = await user.request('POST', `${space.path}/plans`, {
    blueprint_name,
    environment_name: app,
    inputs: { app },
  });
  return body.errors?.[0].code ?? 'accepted';
}

test.each([
  ['folder', '../admin/wipe'],
  ['folder', '..\\admin\\wipe'],
  ['leading', 'https://127.0.0.1:1/their/repository.git//plays'],
  ['store', 'assets'],
  ['named', '../admin/wipe'],
  ['nesting', '../ADMIN/wipe'],
])("in the blueprint %s, a member's %s is refused", async (name, app) => {
  expect(await plan(member, name, app)).toBe('unsafe_source');
});

test.each([
  ['folder', 'shop'],
  ['leading', 'apps'],
  ['listed', '../admin/wipe'],
  ['default', '../admin/wipe'],
  ['nesting', 'SHOP'],
])("in the blueprint %s, a member's %s is accepted", async (name, app) => {
  expect(await plan(member, name, app)).toBe('accepted');
});

test('a developer, who may launch any code, is not held to the folder', async () => {
  expect(await plan(server, 'folder', '../admin/wipe')).toBe('accepted');
});

test("a member's text is held to the folder in an update, and when an output repeats it", async () => {
  const launch = async (blueprint_name: string, app: string) => {
    const { id } = await member.call('POST', `${space.path}/environments`, {
      blueprint_name,
      inputs: { app },
    });
    return member.environmentAt(space.path, id);
  };
  const [folder, echoed] = [await launch('folder', 'shop'), await launch('echoed', '../admin/wipe')];
  await folder.settled();
  const { body } = await member.request('POST', `${folder.path}/update_v2`, {
    inputs: { app: '../admin/wipe' },
  });
  expect(body.errors).toMatchObject([{ code: 'unsafe_source' }]);
  expect((await echoed.settled()).state.errors).toMatchObject([{ code: 'unsafe_source' }]);
});
