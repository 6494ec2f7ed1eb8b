import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ansibleGrain, blueprint } from '../support/client.ts';
import { startTestServer } from '../support/server.ts';
import { makeKey, startSshd } from '../support/sshd.ts';

const server = await startTestServer();

async function storeLogin(space: string) {
  const key = await makeKey('-N', 'canary phrase', '-a', '1');
  await server.call('POST', `${space}/settings/credentialstore`, {
    name: 'deploy-key',
    cloud_type: 'ssh',
    credential_data: { username: 'deploy', private_key: key.privateKey, passphrase: 'canary phrase' },
  });
  return key;
}

test('the remote-host example lists its tasks and host key, and refuses a changed key until it is forgotten', async () => {
  const space = '/api/spaces/default';
  const machine = await startSshd('machine', await storeLogin(space));
  const { id } = await server.call('POST', `${space}/environments`, {
    blueprint_name: 'remote-host',
    inputs: { address: '127.0.0.1', port: String(machine.port), login: 'deploy-key' },
  });
  const environment = server.environmentAt(space, id);
  const hostKeys = async () => (await server.call('GET', `${environment.path}/host_keys`)).host_keys;
  const note = join(machine.home, `grainyard-${String(id)}.txt`);

  await environment.settled();
  const [deploy] = await environment.runs();
  expect(deploy.error).toBeNull();
  expect(await environment.outputs()).toMatchObject({ note });
  expect(existsSync(note)).toBe(true);
  const { tasks } = await server.call('GET', `${environment.path}/runs/${deploy.id}/tasks`);
  const interpreter = expect.stringContaining('python');
  expect(tasks).toMatchObject([
    { host: 'machine', status: 'ok', ran_on: 'managed_node', connection: 'ssh', interpreter },
    { ran_on: 'control_node', connection: 'local', delegated_to: 'localhost', interpreter },
    { task: 'Write the note', ran_on: 'managed_node', changed: true },
    { task: 'Export outputs', ran_on: 'control_node', connection: null },
  ]);
  expect(await hostKeys()).toMatchObject([machine.hostKey]);

  const newKey = await machine.changeHostKey();
  expect((await environment.end()).computed_status).toBe('Terminating Failed');
  const { error } = (await environment.runs()).at(-1);
  expect(error).toMatchObject({ code: 'host_unreachable', hint: expect.stringContaining('host key') });
  expect(existsSync(note)).toBe(true);
  expect(await hostKeys()).toMatchObject([machine.hostKey]);

  const [, host] = /\{host\} is (\S+),/.exec(error.hint) ?? [];
  await server.call('DELETE', `${environment.path}/host_keys/${String(host)}`);
  expect((await environment.end()).computed_status).toBe('Ended');
  expect(existsSync(note)).toBe(false);
  expect(await hostKeys()).toMatchObject([newKey]);
});

test("a run reaches a host through a bastion, and its task list and error hold no secret and nothing of no_log's", async () => {
  const tasks = [
    { name: 'Greet {{ word }}', raw: 'test $MACHINE = inner' },
    { name: 'Hidden', raw: 'echo canary-of-no-log; no-such-canary', no_log: true },
  ];
  const hosts = {
    inner: {
      ansible_host: '127.0.0.1',
      ansible_port: '{{ .inputs.port }}',
      ansible_ssh_common_args: '-J 127.0.0.1:{{ .inputs.bastion }}',
    },
  };
  const grain = {
    authentication: ['deploy-key'],
    inputs: { word: '{{ .inputs.word }}' },
    'inventory-file': { all: { hosts } },
  };
  const space = await server.createSpace({
    'blueprints/app.yaml': blueprint({
      inputs: { port: {}, bastion: {}, word: { sensitive: true } },
      grains: { a: ansibleGrain('site.yaml', grain) },
    }),
    'site.yaml': JSON.stringify([{ hosts: 'all', gather_facts: false, tasks }]),
  });
  const key = await storeLogin(space.path);
  const [bastion, inner] = await Promise.all([startSshd('bastion', key), startSshd('inner', key)]);
  const ports = { port: String(inner.port), bastion: String(bastion.port) };
  const environment = await space.launch('app', { ...ports, word: 'canary-word' });

  await environment.settled();
  const [run] = await environment.runs();
  expect(run.error).toMatchObject({ code: 'task_failed', message: expect.stringContaining('no_log') });
  const listed = await server.call('GET', `${environment.path}/runs/${run.id}/tasks`);
  expect(listed.tasks).toMatchObject([
    { task: expect.stringMatching(/^Greet /), status: 'ok', ran_on: 'managed_node' },
    { task: 'Hidden', status: 'failed', ran_on: 'managed_node' },
  ]);
  expect(JSON.stringify([listed, run])).not.toContain('canary');
  expect((await server.call('GET', `${environment.path}/host_keys`)).host_keys).toHaveLength(2);
});
