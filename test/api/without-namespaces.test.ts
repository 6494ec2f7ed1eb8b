import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ansibleGrain, blueprint, exporting, playbook, shellGrain } from '../support/client.ts';
import { createTestDatabase, query } from '../support/database.ts';
import { createRepository } from '../support/git.ts';
import type { Machine } from '../support/machines.ts';
import { addUser } from '../support/people.ts';
import { spawnGrainyard, startServerProcess } from '../support/processes.ts';
import { temporaryDirectory } from '../support/server.ts';
import { makeKey, startSshd } from '../support/sshd.ts';

async function startOn(machine: Machine, settings: Record<string, string> = {}) {
  const [databaseUrl, dataDir] = [await createTestDatabase(), await temporaryDirectory()];
  const env: Record<string, string> = { DATABASE_URL: databaseUrl, GRAINYARD_DATA_DIR: dataDir, ...settings };
  const server = await startServerProcess(env, machine);
  return { ...server, env, dataDir, sql: (text: string) => query(databaseUrl, text) };
}

test("in a plain container, a developer's shell and warm Ansible runs work, and reach no secret", async () => {
  const server = await startOn('a plain container');
  const [meeting, key] = [await temporaryDirectory(), await makeKey()];
  const host = await startSshd('web', key);
  const look = [
    `until test -s ${meeting}/other; do sleep 0.05; done`,
    `cat ${server.dataDir}/secret-key "$(cat ${meeting}/other)" 2>&1 | grep -c 'Permission denied'`,
    `cat /proc/${String(server.pid())}/environ 2>&1 | grep -c 'Permission denied'`,
  ].join('\n');
  const space = await server.createSpace({
    'look.yml': playbook({ shell: look, register: 'seen' }, exporting({ denials: '{{ seen.stdout }}' })),
    'remote.yml': '- { hosts: all, gather_facts: false, tasks: [{ raw: "true" }, { raw: "true" }] }',
    'blueprints/other.yaml': blueprint({
      grains: { wait: shellGrain(`touch file; echo ~/file >${meeting}/other; sleep 200`) },
    }),
    'blueprints/look.yaml': blueprint({
      grains: {
        shell: shellGrain({ name: 'look', command: look }),
        play: ansibleGrain('look.yml', { outputs: ['denials'] }),
        remote: ansibleGrain('remote.yml', {
          authentication: ['key'],
          'inventory-file': {
            all: { hosts: { web: { ansible_host: '127.0.0.1', ansible_port: host.port } } },
          },
        }),
      },
      outputs: {
        shell: { value: '{{ .grains.shell.activities.deploy.commands.look.output }}' },
        play: { value: '{{ .grains.play.outputs.denials }}' },
      },
    }),
  });
  await server.call('POST', `${space.path}/settings/credentialstore`, {
    name: 'key',
    cloud_type: 'ssh',
    credential_data: { username: 'deploy', private_key: key.privateKey },
  });
  const developer = await addUser(server, { [space.name]: 'Space Developer' });
  const other = await space.launch('other');
  const { id } = await developer.call('POST', `${space.path}/environments`, { blueprint_name: 'look' });
  const environment = server.environmentAt(space.path, id);
  expect((await environment.settled()).computed_status).toBe('Active');
  expect(await environment.outputs()).toEqual({ shell: '2\n1', play: '2\n1' });
  expect(await environment.log('play')).toContain('Warm start.');
  expect((await other.end()).computed_status).toBe('Ended');
  const [agent] = await server.call('GET', '/api/settings/agents');
  expect(agent.processes).toMatchObject([{ isolated: true, isolation: 'landlock' }]);
});

test('with no isolation, "auto" deploys only for account admins and tears down for anyone, and "off" deploys for all', async () => {
  const server = await startOn('a machine with no isolation', { GRAINYARD_CONCURRENCY: '0' });
  const marks = await temporaryDirectory();
  const mark = `${marks}/{{ .inputs.name }}`;
  const space = await server.createSpace({
    'blueprints/app.yaml': blueprint({
      inputs: { name: {} },
      grains: { app: shellGrain(`touch ${mark}`, { destroy: `touch ${mark}-ended` }) },
    }),
  });
  const developer = await addUser(server, { [space.name]: 'Space Developer' });
  const ask = (name: string) =>
    developer.request('POST', `${space.path}/environments`, { blueprint_name: 'app', inputs: { name } });
  const launch = async (name: string) => developer.environmentAt(space.path, (await ask(name)).body.id);
  async function restart(settings: Record<string, string>) {
    await server.kill('SIGTERM');
    Object.assign(server.env, settings);
    await server.start();
  }

  // Accepted while no agent had said what its machine offers.
  const queued = await launch('queued');
  await restart({ GRAINYARD_CONCURRENCY: '2' });
  await queued.settled();
  expect(await queued.runs()).toMatchObject([{ status: 'failed', error: { code: 'agent_not_isolated' } }]);
  expect((await queued.end()).computed_status).toBe('Ended');
  expect(await ask('refused')).toMatchObject({
    status: 403,
    body: { errors: [{ code: 'agent_not_isolated' }] },
  });
  expect((await (await space.launch('app', { name: 'admin' })).settled()).computed_status).toBe('Active');

  await restart({ GRAINYARD_ISOLATION: 'off' });
  const own = await launch('own');
  expect((await own.settled()).computed_status).toBe('Active');

  await restart({ GRAINYARD_ISOLATION: 'auto' });
  const update = await developer.request('POST', `${own.path}/update_v2`, { inputs: { name: 'updated' } });
  expect(update).toMatchObject({ status: 403, body: { errors: [{ code: 'agent_not_isolated' }] } });
  expect((await own.end()).computed_status).toBe('Ended');
  expect((await readdir(marks)).sort()).toEqual(['admin', 'own', 'own-ended']);
});

test('with no isolation, "required" refuses to start, and gives both reasons', async () => {
  await expect(startOn('a machine with no isolation', { GRAINYARD_ISOLATION: 'required' })).rejects.toThrow(
    /Namespaces could not.*Landlock could not/,
  );
});

test('with no isolation, "grainyard run" works', async () => {
  const marks = await temporaryDirectory();
  const { path } = await createRepository({
    'blueprints/app.yaml': blueprint({ grains: { app: shellGrain(`touch ${marks}/ran`) } }),
  });
  const args = ['run', join(path, 'blueprints/app.yaml')];
  const env = { GRAINYARD_DATA_DIR: await temporaryDirectory() };
  expect(await spawnGrainyard(args, env, 'a machine with no isolation')).toMatchObject({ exitCode: 0 });
  expect(await readdir(marks)).toEqual(['ran']);
});
