import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ansibleGrain, blueprint, exporting, playbook, shellGrain } from '../support/client.ts';
import { startReceiver } from '../support/receiver.ts';
import { startTestServer, temporaryDirectory } from '../support/server.ts';
import { pathWithTerraform, requireTool } from '../support/tools.ts';

const server = await startTestServer({ env: { ...process.env, PATH: pathWithTerraform } });
await server.call('PUT', '/api/settings/webhooks', { allowed_targets: ['127.0.0.1'] });

async function createSpace(files, parameters = {}) {
  const space = await server.createSpace(files);
  const receiver = await startReceiver();
  const target = { type: 'GenericWebhook', web_hook: receiver.url };
  await server.call('POST', `${space.path}/subscriptions`, { name: 'hook', target });
  for (const [name, fields] of Object.entries<object>(parameters))
    await server.call('POST', `${space.path}/settings/parameters`, { name, ...fields });
  return { ...space, receiver };
}

async function readAll(environment) {
  const logs = (await environment.runs()).map(({ id }) => `/runs/${id}/log`);
  const paths = ['', '/outputs', '/approvals', '/runs', ...logs];
  const replies = await Promise.all(paths.map((path) => server.request('GET', environment.path + path)));
  return replies.map(({ text }) => text).join('\n');
}

async function readSent({ receiver }) {
  await expect.poll(receiver.events).toContain('EnvironmentDeployed');
  return receiver.calls.map(({ text }) => text).join('\n');
}

const JSON_SECRET = {
  db: { value: '{"user":"app","port":22,"password":"canary-in-json"}', sensitive: true },
};

test('the password in a JSON secret is masked when a playbook takes it apart, and its short parts are not', async () => {
  const login = '{{ (db | from_json).user }}:{{ (db | from_json).port }}';
  const password = '{{ (db | from_json).password }}';
  const space = await createSpace(
    {
      'site.yml': playbook({ debug: { msg: `${login} ${password}` } }, exporting({ login, password })),
      'blueprints/app.yaml': blueprint({
        outputs: {
          login: { value: '{{ .grains.app.outputs.login }}' },
          password: { value: '{{ .grains.app.outputs.password }}' },
        },
        grains: {
          app: ansibleGrain('site.yml', {
            inputs: { db: '{{ .params.db }}' },
            outputs: ['login', 'password'],
          }),
        },
      }),
    },
    JSON_SECRET,
  );
  const environment = await space.launch('app');
  expect((await environment.settled()).state.errors).toEqual([]);
  expect(await environment.log('app')).toContain('app:22 ******');
  expect(await environment.outputs()).toEqual({ login: 'app:22', password: '******' });
  expect((await readAll(environment)) + (await readSent(space))).not.toContain('canary');
});

test('so it is in the plan of a module that is given the secret', async () => {
  requireTool('terraform');
  const space = await createSpace(
    {
      'module/main.tf': `
        variable "db" { type = object({ user = string, password = string }) }
        resource "terraform_data" "it" { input = var.db.password }
        output "password" { value = var.db.password }`,
      'blueprints/app.yaml': blueprint({
        outputs: { password: { value: '{{ .grains.app.outputs.password }}' } },
        grains: {
          app: {
            kind: 'terraform',
            spec: { source: { path: 'module' }, inputs: { db: '{{ .params.db }}' }, 'auto-approve': false },
          },
        },
      }),
    },
    JSON_SECRET,
  );
  const environment = await space.launch('app');
  await environment.settled();
  const [approval] = (await server.call('GET', `${environment.path}/approvals`)).approvals;
  await server.call('POST', `${environment.path}/approvals/${approval.id}`, { decision: 'approve' });
  expect((await environment.settled()).computed_status).toBe('Active');
  expect((await readAll(environment)) + (await readSent(space))).not.toContain('canary');
  expect(await server.sql(`SELECT FROM log_chunks WHERE position('canary'::bytea IN data) > 0`)).toEqual([]);
});

test('a PIN is masked where it stands as a word, and an output that holds it is sensitive', async () => {
  const command = 'echo "pin {{ .inputs.pin }}, order 9482135"; export DOOR="door {{ .inputs.pin }}"';
  const space = await createSpace({
    'blueprints/app.yaml': blueprint({
      inputs: { pin: { sensitive: true } },
      outputs: { door: { value: '{{ .grains.app.outputs.DOOR }}' } },
      grains: { app: shellGrain({ name: 'open', command, outputs: ['DOOR'] }) },
    }),
  });
  const environment = await space.launch('app', { pin: '48213' });
  await environment.settled();
  expect(await environment.log('app')).toContain('pin ******, order 9482135');
  expect(await environment.outputs()).toEqual({ door: '******' });
  expect((await readAll(environment)) + (await readSent(space))).not.toMatch(/\b48213\b/);
});

test('a parameter that is made sensitive later is masked in what an environment has shown', async () => {
  const command = 'echo {{ .params.key }} {{ .params.key | upcase }}; export COPY="x-{{ .params.key }}"';
  const space = await createSpace(
    {
      'blueprints/app.yaml': blueprint({
        outputs: { key: { value: '{{ .params.key }}' }, copy: { value: '{{ .grains.app.outputs.COPY }}' } },
        grains: {
          app: shellGrain(
            { name: 'use', command, outputs: ['COPY'] },
            { inputs: { key: '{{ .params.key }}' }, destroy: 'echo {{ .grains.app.outputs.COPY }}' },
          ),
        },
      }),
    },
    { key: { value: 'canary-late' } },
  );
  const environment = await space.launch('app');
  await environment.settled();
  expect(await readAll(environment)).toContain('canary-late');

  await server.call('PUT', `${space.path}/settings/parameters/key`, { sensitive: true });
  expect(await readAll(environment)).not.toMatch(/canary/i);
  expect(await server.call('GET', `${environment.path}/outputs?reveal=true`)).toEqual({
    key: 'canary-late',
    copy: 'x-canary-late',
  });
  expect((await environment.end()).computed_status).toBe('Ended');
  expect(await readAll(environment)).not.toMatch(/canary/i);
});

test('a secret that is used as a branch is masked, found or not', async () => {
  const source = { store: 'assets', path: 'site.yml', branch: '{{ .inputs.branch }}' };
  const space = await createSpace({
    'site.yml': playbook(),
    'blueprints/app.yaml': blueprint({
      inputs: { branch: { sensitive: true } },
      grains: { app: ansibleGrain('site.yml', { source }) },
    }),
  });
  await space.repository.git('branch', 'canary-branch');
  const launch = (route, branch) =>
    server.request('POST', `${space.path}/${route}`, { blueprint_name: 'app', inputs: { branch } });

  const environment = await space.launch('app', { branch: 'canary-branch' });
  expect((await environment.settled()).computed_status).toBe('Active');
  expect(await readAll(environment)).not.toContain('canary');
  expect(await launch('plans', 'canary-branch')).toMatchObject({
    text: expect.not.stringContaining('canary'),
  });
  expect(await launch('environments', 'canary-gone')).toMatchObject({
    status: 422,
    text: expect.not.stringContaining('canary-gone'),
  });
});

test('a run that finishes after a force-end does not store its secrets again', async () => {
  const directory = await temporaryDirectory();
  const [started, go] = ['started', 'go'].map((name) => join(directory, name));
  const command = `trap '' TERM; touch ${started}; until [ -e ${go} ]; do sleep 0.05; done; export KEY=canary-made-up`;
  const space = await createSpace({
    'blueprints/app.yaml': blueprint({
      inputs: { password: { sensitive: true, default: 'canary-input' } },
      outputs: { key: { value: '{{ .grains.app.outputs.KEY }}', sensitive: true } },
      grains: {
        app: shellGrain(
          { name: 'wait', command, outputs: ['KEY'] },
          { 'env-vars': { P: '{{ .inputs.password }}' } },
        ),
      },
    }),
  });
  const environment = await space.launch('app');
  await expect.poll(() => existsSync(started)).toBe(true);
  await server.call('DELETE', `${space.path}/environments/force/${environment.id}`);
  await writeFile(go, '');
  await expect.poll(async () => (await environment.runs())[0].status).not.toBe('running');
  expect(await server.sql(`SELECT secrets FROM environments WHERE id = '${environment.id}'`)).toEqual([
    { secrets: null },
  ]);
});
