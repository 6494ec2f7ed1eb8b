import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { ansibleGrain, blueprint, exporting, playbook, shellGrain } from '../support/client.ts';
import { addUser } from '../support/people.ts';
import { startTestServer } from '../support/server.ts';
import { makeKey, startSshd } from '../support/sshd.ts';

const server = await startTestServer();
type Space = Awaited<ReturnType<typeof server.createSpace>>;

const play = (hosts: string, ...tasks: object[]) => stringify([{ hosts, gather_facts: false, tasks }]);
const workflowOf = (workflow: object, path: string, spec: object, output: string) =>
  blueprint({
    workflow,
    grains: { job: ansibleGrain(path, { ...spec, outputs: [output] }) },
    outputs: { found: { value: `{{ .grains.job.outputs.${output} }}` } },
  });

async function enable(space: Space, ...names: string[]) {
  for (const name of names) {
    const which = { blueprint_name: name, repository_name: 'assets' };
    await server.call('PUT', `${space.path}/catalog/launch_allowed`, { ...which, launch_allowed: true });
    await server.call('POST', `${space.path}/catalog`, which);
  }
}

async function finished(space: Space, id: string) {
  const run = server.environmentAt(space.path, id);
  const { computed_status: status } = await run.settled();
  const [{ error, warnings }] = await run.runs();
  const found = status === 'Success' ? (await run.outputs()).found : undefined;
  return { status, error, warnings, found, log: () => run.log('job') };
}

/** Sends what `execute_resource_workflow` of Torque's Ansible collection does. */
async function runWorkflow(
  space: Space,
  name: string,
  bound: object,
  user: Pick<typeof server, 'call'> = server,
) {
  const stamp = randomBytes(4).toString('hex');
  const { id } = await user.call('POST', `${space.path}/environments`, {
    ...{ environment_name: `${name}-${stamp}`, instantiation_name: `${name}__instantiation__${stamp}` },
    ...{ blueprint_name: name, source: { repository_name: 'assets' }, inputs: {}, automation: 'false' },
    ...{ owner_email: 'ops@example.com', env_references_values: {} },
    entity_metadata: { type: 'resource_id' in bound ? 'env_resource' : 'env', ...bound },
  });
  return finished(space, id);
}

test("a workflow reaches the environment's hosts with their groups, logins and pinned keys", async () => {
  const keys = await Promise.all([makeKey(), makeKey()]);
  const [web, db] = await Promise.all([startSshd('web', keys[0]), startSshd('db', keys[1])]);
  const who = [
    { raw: 'printf %s "$USER@$MACHINE"', register: 'who' },
    exporting({
      seen: "{{ ansible_play_hosts | map('extract', hostvars, ['who', 'stdout']) | sort + groups | sort }}",
    }),
  ];
  const onHosts = (hosts: unknown, workflow = {}) =>
    workflowOf({ scope: 'env', ...workflow }, 'who.yaml', { 'environment-hosts': hosts }, 'seen');
  const web1 = {
    ansible_host: '127.0.0.1',
    ansible_port: '{{ .grains.vm.outputs.port }}',
    ansible_become_password: '{{ .inputs.password }}',
  };
  const space = await server.createSpace({
    'blueprints/app.yaml': blueprint({
      inputs: { password: { sensitive: true } },
      grains: {
        vm: ansibleGrain('vm.yaml', { outputs: ['port'] }),
        web: ansibleGrain(
          'site.yaml',
          { authentication: ['web'], 'inventory-file': { front: { hosts: { web1 } } } },
          'vm',
        ),
        db: ansibleGrain('site.yaml', {
          ...{ authentication: ['db'], 'command-arguments': '-i hosts --limit db1' },
          actions: { ping: { source: { path: 'site.yaml' } } },
        }),
      },
    }),
    'blueprints/bare.yaml': blueprint({ grains: { a: shellGrain('true') } }),
    'blueprints/all.yaml': onHosts(true),
    'blueprints/db.yaml': onHosts('db'),
    'blueprints/typo.yaml': onHosts(['webb']),
    'blueprints/one.yaml': onHosts(true, { scope: 'env_resource', 'resource-types': 'ansible_host' }),
    hosts: `[back]\ndb1 ansible_host=127.0.0.1 ansible_port=${String(db.port)}\nspare ansible_connection=local\n`,
    'vm.yaml': playbook(exporting({ port: web.port })),
    'site.yaml': play('all', { raw: 'true' }),
    'who.yaml': play('all', ...who, { debug: { msg: "{{ ansible_become_password | default('') }}" } }),
  });
  for (const [index, [name, username]] of [
    ['web', 'deploy'],
    ['db', 'other'],
  ].entries()) {
    const credential_data = { username, private_key: keys[index]?.privateKey };
    await server.call('POST', `${space.path}/settings/credentialstore`, {
      name,
      cloud_type: 'ssh',
      credential_data,
    });
  }
  await enable(space, 'all', 'db', 'typo', 'one');
  const developer = await addUser(server, { [space.name]: 'Space Developer' });
  const [app, bare] = await Promise.all([
    space.launch('app', { password: 'canary-sudo' }),
    space.launch('bare'),
  ]);
  expect((await app.settled()).computed_status).toBe('Active');
  const bound = { environment_id: app.id };

  const [all, named, one, withheld, typo, none] = await Promise.all([
    runWorkflow(space, 'all', bound),
    runWorkflow(space, 'db', bound, developer),
    runWorkflow(space, 'one', { ...bound, grain_path: 'web', resource_id: 'web1' }),
    runWorkflow(space, 'all', bound, developer),
    runWorkflow(space, 'typo', bound),
    runWorkflow(space, 'all', { environment_id: bare.id }),
  ]);
  expect(all).toMatchObject({
    error: null,
    found: ['deploy@web', 'other@db', 'all', 'back', 'front', 'ungrouped'],
  });
  expect(await all.log()).not.toContain('canary-sudo');
  expect(named.found).toEqual(['other@db', 'all', 'back', 'ungrouped']);
  expect(one.found).toEqual(['deploy@web', 'all', 'front', 'ungrouped']);
  expect(withheld).toMatchObject({ status: 'Failed', error: { code: 'hosts_need_secrets' } });
  expect(typo.error).toMatchObject({ code: 'no_environment_hosts', hint: expect.stringContaining('"web"') });
  expect(none.error).toMatchObject({ code: 'no_environment_hosts' });

  const { operation_id } = await server.call('POST', `${app.path}/db/db1/run_action/ping`, { force: false });
  expect(await app.operation(operation_id)).toMatchObject({ status: 'succeeded', options: { limit: 'db1' } });

  await db.changeHostKey();
  expect((await runWorkflow(space, 'db', bound)).error).toMatchObject({
    code: 'host_unreachable',
    hint: expect.stringContaining('host key'),
  });
});

test('a built-in grain runs once for each matching resource, with its attributes as text', async () => {
  const builtIn = (workflow: object, path = 'power.yaml') =>
    workflowOf(workflow, path, { 'built-in': true }, 'results');
  const result = {
    copy: { content: '{{ {"got": triggers_replace} | to_json }}', dest: 'qtorque_outputs.json' },
  };
  const resource = (name: string, text: string) =>
    `resource "terraform_data" "${name}" { triggers_replace = "${text}" }\n`;
  const space = await server.createSpace({
    'blueprints/app.yaml': blueprint({
      grains: { vms: { kind: 'terraform', spec: { source: { path: 'vms' } } } },
    }),
    'vms/main.tf': resource('a', 'broken') + resource('b', '{{ 6 * 7 }}'),
    'blueprints/each.yaml': builtIn({ scope: 'env', 'resource-types': 'terraform_data' }),
    'blueprints/power.yaml': builtIn({ scope: 'env_resource', 'resource-types': 'terraform_data' }),
    'blueprints/ec2.yaml': builtIn({ scope: 'env' }, 'aws-power-on-ec2-tf.yaml'),
    'power.yaml': playbook({ fail: { msg: 'It is stuck.' }, when: 'triggers_replace == "broken"' }, result),
    'aws-power-on-ec2-tf.yaml': playbook({ fail: {} }),
  });
  await enable(space, 'each', 'power', 'ec2');
  const app = await space.launch('app');
  expect((await app.settled()).computed_status).toBe('Active');
  const action = (path: string) => server.request('POST', `${app.path}/vms/${path}`, { force: false });

  const caller = {
    api_url: server.url(),
    space: space.name,
    environment: app.id,
    grain_fullname: 'vms',
    resource: 'terraform_data.b',
  };
  const started = { workflow_name: 'power', repository_name: 'assets', owner_email: 'ops@example.com' };
  const calling = await server.createSpace({
    'blueprints/call.yaml': blueprint({
      grains: {
        call: ansibleGrain('call.yaml', { 'env-vars': { TORQUE_API_TOKEN: server.token }, outputs: ['ids'] }),
      },
      outputs: { ids: { value: '{{ .grains.call.outputs.ids }}' } },
    }),
    'call.yaml': playbook(
      { 'torque.collections.execute_resource_workflow': { ...caller, ...started }, register: 'one' },
      { 'torque.collections.execute_action': { ...caller, action: 'power' }, register: 'two' },
      exporting({ ids: ['{{ one.response.id }}', '{{ two.response.workflow_run_id }}'] }),
    ),
  });
  const call = await calling.launch('call');

  const [each, ec2, one] = await Promise.all([
    runWorkflow(space, 'each', { environment_id: app.id }),
    runWorkflow(space, 'ec2', { environment_id: app.id }),
    action('terraform_data.b/run_action/power').then(({ body }) => finished(space, body.workflow_run_id)),
  ]);
  expect(each.error.message).toMatch(
    /^The playbook failed for 1 of 2 resources: vms\/terraform_data.a\..*It is stuck/,
  );
  expect(await each.log()).toMatch(/Resource vms\/terraform_data.b.*changed=1/s);
  expect(ec2).toMatchObject({ status: 'Success', found: [], warnings: [{ code: 'no_matching_resource' }] });
  expect(one.found).toEqual([
    {
      grain_path: 'vms',
      resource_id: 'terraform_data.b',
      status: 'succeeded',
      result: { got: '{{ 6 * 7 }}' },
    },
  ]);
  expect((await call.settled()).computed_status, await call.log('call')).toBe('Active');
  for (const id of (await call.outputs()).ids) expect((await finished(space, id)).found).toEqual(one.found);
  expect((await action('inner/terraform_data.b/run_action/power')).body.errors).toMatchObject([
    { code: 'resource_not_found', message: expect.stringContaining('"vms/inner"') },
  ]);
  expect((await action('terraform_data.b/run_action/each')).body.errors[0].code).toBe('action_not_found');
});
