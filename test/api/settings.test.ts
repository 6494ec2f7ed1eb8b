import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { ansibleGrain, blueprint, exporting, playbook } from '../support/client.ts';
import { createRepository } from '../support/git.ts';
import { startTestServer, temporaryDirectory, type TestServer } from '../support/server.ts';

let server: TestServer;
beforeAll(async () => {
  server = await startTestServer();
});

const ACCOUNT = '/api/settings';
const generic = (name: string, env: object, more = {}) => ({
  name,
  cloud_type: 'generic',
  credential_data: { env },
  ...more,
});
const codes = (reply) => [reply.status, ...reply.body.errors.map(({ code }) => code)];

test('a parameter is created, read in any letter case, changed and removed, and a sensitive value is never shown', async () => {
  const all = `${(await server.createSpace()).path}/settings/parameters`;
  await server.call('POST', all, { name: 'Region', value: 'eu', sensitive: 'false' });
  await server.call('POST', all, { name: 'key', value: 'hush-hush-hush', sensitive: true });
  await server.call('PUT', `${all}/REGION`, { value: 'us', description: 'Where' });

  expect(await server.call('GET', all)).toMatchObject([
    { name: 'key', value: null, sensitive: true, description: null },
    { name: 'Region', value: 'us', sensitive: false, description: 'Where' },
  ]);
  expect(codes(await server.request('POST', all, { name: 'region' }))).toEqual([409, 'parameter_exists']);
  expect(codes(await server.request('PUT', `${all}/key`, { sensitive: false }))).toEqual([
    422,
    'value_required',
  ]);
  expect(JSON.stringify(await server.sql('SELECT * FROM parameters'))).not.toContain('hush');
  await server.call('DELETE', `${all}/key`);
  expect(codes(await server.request('GET', `${all}/key`))).toEqual([404, 'parameter_not_found']);
});

test.each([
  [{ cloud_type: 'vsphere', credential_data: {} }, 'unsupported_credential_type'],
  [{ cloud_type: 'aws', credential_data: { type: 'aws__role_arn', role_arn: 'arn' } }, 'invalid_credential'],
  [{ cloud_type: 'ssh', credential_data: { private_key: 'ssh-ed25519 AAAA' } }, 'invalid_credential'],
  [generic('x', { A: 'b' }, { allowed_space_names: ['nowhere'] }), 'space_not_found'],
])('credential %# is refused when it is created', async (body, code) => {
  expect(
    codes(await server.request('POST', `${ACCOUNT}/credentialstore`, { name: 'refused', ...body })),
  ).toEqual([422, code]);
});

test('a missing parameter or credential is a warning when validating and a refusal at launch', async () => {
  const space = await server.createSpace({
    'blueprints/literal.yaml': blueprint({
      grains: {
        a: ansibleGrain('site.yaml', { authentication: ['theirs'], inputs: { x: '{{ .params.absent }}' } }),
      },
    }),
    'blueprints/chosen.yaml': blueprint({
      inputs: {
        login: { type: 'credentials' },
        zone: { type: 'parameter', 'parameter-name': 'Zones', default: 'a' },
      },
      grains: { a: ansibleGrain('site.yaml', { authentication: ['{{ .inputs.login }}'] }) },
    }),
    'site.yaml': '',
  });
  await server.call(
    'POST',
    `${ACCOUNT}/credentialstore`,
    generic('theirs', { A: 'b' }, { allowed_space_names: ['default'] }),
  );
  await server.call('POST', `${ACCOUNT}/parameters`, { name: 'zones', value: 'a, b' });
  const launch = (blueprint_name: string, inputs = {}) =>
    server.request('POST', `${space.path}/environments`, { blueprint_name, inputs });

  const verdict = await server.call('POST', `${space.path}/validations/blueprints`, {
    blueprint_name: 'literal',
  });
  expect(verdict).toMatchObject({
    errors: [],
    warnings: [
      { code: 'credential_not_found', line: 9 },
      { code: 'parameter_not_found', line: 11 },
    ],
  });
  expect(codes(await launch('literal'))).toEqual([422, 'credential_not_found', 'parameter_not_found']);
  expect(codes(await launch('chosen', { login: 'theirs', zone: 'b' }))).toEqual([
    422,
    'credential_not_found',
  ]);
  expect(codes(await launch('chosen', { login: 'theirs', zone: 'c' }))).toEqual([422, 'invalid_input']);
});

test('credentials and further directories reach the playbook, and no secret reaches a reply, the log or the database', async () => {
  const spec = {
    authentication: ['cloud', 'other cloud', 'tools'],
    'workspace-directories': [{ source: { name: 'CONFIG', store: 'config', tag: 'v1' } }],
  };
  const space = await server.createSpace({
    'blueprints/app.yaml': blueprint({
      outputs: { seen: { value: '{{ .grains.a.outputs.seen }}' } },
      grains: { a: ansibleGrain('site.yaml', spec) },
    }),
    'site.yaml': playbook(
      {
        shell:
          'echo $AWS_ACCESS_KEY_ID $AWS_SECRET_ACCESS_KEY $ARM_SUBSCRIPTION_ID $AZURE_CLIENT_SECRET $TOKEN $(cat $KEY_FILE $CONFIG/version) $(ls -l $KEY_FILE | cut -c1-10)',
        register: 'result',
      },
      { name: 'Show {{ lookup("env", "TOKEN") }}', debug: { var: 'result.stdout' } },
      exporting({ seen: '{{ result.stdout }}' }),
    ),
  });
  const config = await createRepository({ version: 'one' });
  await config.git('tag', 'v1');
  await config.commit({ version: 'two' });
  await server.call('POST', `${space.path}/repositories`, {
    repository_name: 'config',
    repository_url: config.path,
  });
  const store = `${space.path}/settings/credentialstore`;
  await server.call('POST', `${ACCOUNT}/credentialstore`, generic('tools', { TOKEN: 'outranked' }));
  await server.call('POST', `${ACCOUNT}/credentialstore`, {
    name: 'cloud',
    cloud_type: 'aws',
    credential_data: { type: 'aws__basic', key: 'AKID', secret: 'canary-aws' },
  });
  await server.call('POST', store, {
    name: 'other cloud',
    cloud_type: 'azure',
    cloud_identifier: 'sub',
    credential_data: { tenant_id: 't', key: 'c', secret: 'canary-azure' },
  });
  await server.call('POST', store, {
    name: 'tools',
    cloud_type: 'generic',
    credential_data: { env: { TOKEN: 'canary-token' }, files: { KEY_FILE: 'canary-file\n' } },
  });

  const environment = await space.launch('app');
  const details = await environment.settled();
  expect(await server.call('GET', `${environment.path}/outputs?reveal=true`)).toEqual({
    seen: 'AKID canary-aws sub canary-azure canary-token canary-file one -rw-------',
  });
  const { tasks } = await server.call(
    'GET',
    `${environment.path}/runs/${(await environment.runs())[0].id}/tasks?skip=1`,
  );
  expect(tasks).toMatchObject([
    { task: 'Show ******', host: 'localhost', status: 'ok', ran_on: 'control_node' },
    {},
  ]);
  const visible = [
    details,
    await environment.log('a'),
    await server.call('GET', store),
    await server.sql('SELECT * FROM credentials'),
  ];
  expect(JSON.stringify(visible)).not.toContain('canary');
});

test('destroy sees rotated secrets, and the plain parameters and time that deploy saw', async () => {
  const journal = join(await temporaryDirectory(), 'journal');
  const step = {
    source: { path: 'note.yaml' },
    inputs: { line: '{{ .params.PLAIN }} {{ .params.secret }} {{ "now" | date: "%s%L" }}' },
  };
  const space = await server.createSpace({
    'blueprints/app.yaml': blueprint({
      grains: { a: ansibleGrain('', { ...step, authentication: 'login', 'on-destroy': step }) },
    }),
    'note.yaml': playbook({ shell: `echo {{ line }} $PASSWORD >> ${journal}` }),
  });
  const settings = `${space.path}/settings`;
  await server.call('POST', `${ACCOUNT}/parameters`, { name: 'plain', value: 'outranked' });
  await server.call('POST', `${settings}/parameters`, { name: 'plain', value: 'plain-1' });
  await server.call('POST', `${settings}/parameters`, { name: 'secret', value: 'secret-1', sensitive: true });
  await server.call('POST', `${settings}/credentialstore`, generic('login', { PASSWORD: 'password-1' }));
  const environment = await space.launch('app');
  await environment.settled();

  await server.call('PUT', `${settings}/parameters/plain`, { value: 'plain-2' });
  await server.call('PUT', `${settings}/parameters/secret`, { value: 'secret-2' });
  await server.call('PUT', `${settings}/credentialstore/login`, {
    credential_data: { env: { PASSWORD: 'password-2' } },
  });
  await environment.end();
  expect(await readFile(journal, 'utf8')).toMatch(
    /^plain-1 secret-1 (\d+) password-1\nplain-1 secret-2 \1 password-2\n$/,
  );
});
