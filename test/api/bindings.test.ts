import { expect, test } from 'vitest';
import { blueprint, nestedGrain, shellGrain } from '../support/client.ts';
import { startTestServer } from '../support/server.ts';

const server = await startTestServer();

/** Each run prints the first letter of its secret, which masking leaves readable. */
const printing = (secret: string, more = {}) =>
  shellGrain(`echo "deployed with $(echo ${secret} | cut -c1)"`, {
    destroy: `echo "removed with $(echo ${secret} | cut -c1)"`,
    ...more,
  });

const credential = {
  store: 'credentialstore',
  type: 'credential',
  grain: 'app',
  body: (secret) => ({ cloud_type: 'generic', credential_data: { env: { KEY: secret } } }),
  files: (name) => ({
    'blueprints/app.yaml': blueprint({ grains: { app: printing('$KEY', { authentication: [name] }) } }),
  }),
};
const parameter = {
  store: 'parameters',
  type: 'parameter',
  grain: 'app',
  body: (value) => ({ value, sensitive: true }),
  files: (name) => ({
    'blueprints/app.yaml': blueprint({ grains: { app: printing(`{{ .params.${name} }}`) } }),
  }),
};
const nestedParameter = {
  ...parameter,
  grain: 'outer/app',
  files: (name) => ({
    'blueprints/app.yaml': blueprint({
      grains: { outer: nestedGrain('blueprints/inner.yaml', { key: `{{ .params.${name} }}` }) },
    }),
    'blueprints/inner.yaml': blueprint({
      inputs: { key: {} },
      grains: { app: printing('{{ .inputs.key }}') },
    }),
  }),
};
const KINDS = Object.entries({ credential, parameter, nestedParameter });

let count = 0;
async function setUp({ store, body, files }) {
  const name = `aws${String(++count)}`;
  const space = await server.createSpace(files(name));
  const [account, own] = ['/api', space.path].map((level) => ({
    path: `${level}/settings/${store}/${name}`,
    add: (secret) => server.call('POST', `${level}/settings/${store}`, { name, ...body(secret) }),
  }));
  await account.add('account-secret');
  return { space, account, own };
}

test.each(KINDS)("a space's %s in use is kept, and the account's never stands in for it", async (_, kind) => {
  const { space, account, own } = await setUp(kind);
  await own.add('space-secret');
  const environment = await space.launch('app', {}, { environment_name: 'staging' });
  await environment.settled();
  expect(await environment.log(kind.grain)).toContain('deployed with s');

  const refused = await server.request('DELETE', own.path);
  expect(refused.status).toBe(409);
  expect(refused.body.errors).toMatchObject([
    {
      code: `${kind.type}_in_use`,
      message: expect.stringContaining(`"staging" (${space.name}/${environment.id})`),
    },
  ]);

  await server.call('DELETE', `${own.path}?force=true`);
  const failed = await environment.end();
  expect(failed.computed_status).toBe('Terminating Failed');
  expect(failed.state.errors).toMatchObject([{ code: `${kind.type}_removed` }]);

  await own.add('rotated-secret');
  expect((await environment.end()).computed_status).toBe('Ended');
  expect(await environment.log(kind.grain)).toContain('removed with r');
  await server.call('DELETE', own.path);
  await server.call('DELETE', account.path);
});

test.each(KINDS)("an environment stays with the account's %s when its space gets one", async (_, kind) => {
  const { space, own } = await setUp(kind);
  const environment = await space.launch('app');
  await environment.settled();
  await own.add('space-secret');
  const later = await space.launch('app');
  await later.settled();

  await Promise.all([environment.end(), later.end()]);
  expect(await environment.log(kind.grain)).toContain('removed with a');
  expect(await later.log(kind.grain)).toContain('removed with s');
});

test('a credential that an update has moved away from may be removed', async () => {
  const space = await server.createSpace({
    'blueprints/app.yaml': blueprint({
      inputs: { cloud: {} },
      grains: { app: printing('$KEY', { authentication: ['{{ .inputs.cloud }}'] }) },
    }),
  });
  const store = `${space.path}/settings/credentialstore`;
  for (const name of ['old', 'new'])
    await server.call('POST', store, { name, ...credential.body(`${name}-secret`) });
  const environment = await space.launch('app', { cloud: 'old' });
  await environment.settled();
  await server.call('POST', `${environment.path}/update_v2`, { inputs: { cloud: 'new' } });
  await environment.settled();

  expect((await server.request('DELETE', `${store}/new`)).status).toBe(409);
  await server.call('DELETE', `${store}/old`);
  expect((await environment.end()).computed_status).toBe('Ended');
});
