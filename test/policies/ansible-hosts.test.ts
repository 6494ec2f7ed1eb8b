import { delimiter } from 'node:path';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { ansibleGrain, blueprint } from '../support/client.ts';
import { runGrain } from '../support/grain.ts';
import { startTestServer } from '../support/server.ts';
import { makeKey, startSshd } from '../support/sshd.ts';
import { ansiblesInPass, useOpa } from '../support/tools.ts';
import { bindPolicy } from './runs.ts';

useOpa();
const PATH = [...ansiblesInPass.map(({ bin }) => bin), process.env.PATH].join(delimiter);
const server = await startTestServer({ env: { ...process.env, PATH } });

const PORTS = `package grainyard.ansible_hosts
deny contains sprintf("%s: %s may not reach %s@%s:%d in %v", [input.operation, input.grain, host.user, host.address, host.port, host.groups]) if {
  some host in input.hosts
  host.port in data.ports
}`;

const play = (hosts: string, ...tasks: object[]) => ({ hosts, gather_facts: false, tasks });
const touch = { raw: 'true' };
const say = { debug: { msg: 'ran on {{ inventory_hostname }}' } };

describe.each(ansiblesInPass)('ansible-core $version', ({ bin }) => {
  test('a policy stops a playbook before it touches a host, in a deploy, an action and a dry run, and no teardown', async () => {
    const key = await makeKey();
    const [test, production] = [await startSshd('test', key), await startSshd('production', key)];
    const group = (name: string, { vars }: typeof test) => ({ hosts: { [name]: { ...vars } } });
    const grain = ansibleGrain('site.yml', {
      'inventory-file': { web: group('web1', test), db: group('db1', production) },
      authentication: ['login'],
      retries: 1,
      actions: { restart: { source: { path: 'site.yml' } } },
      'on-destroy': { source: { path: 'site.yml' } },
    });
    const space = await server.createSpace({
      'site.yml': stringify([play('web', touch), play('db', touch)], { aliasDuplicateObjects: false }),
      'blueprints/app.yaml': blueprint({ grains: { app: grain } }),
    });
    await server.call('POST', `${space.path}/settings/credentialstore`, {
      name: 'login',
      cloud_type: 'ssh',
      credential_data: { type: 'ssh', username: 'deploy', private_key: key.privateKey },
    });
    const logins = () => [test, production].map(({ log }) => log().split('Accepted publickey').length - 1);
    const refusal = (operation: string) =>
      `The policy "${space.name}" refuses this: ${operation}: app may not reach deploy@127.0.0.1:${production.port} in ["db"]`;

    await bindPolicy(server, space, PORTS, { ports: [production.port] });
    const environment = await space.launch('app');
    expect((await environment.settled()).state.errors).toMatchObject([
      { code: 'policy_denied', message: expect.stringContaining(refusal('launch')) },
    ]);
    expect([logins(), (await environment.runs()).length]).toEqual([[0, 0], 1]);

    await bindPolicy(server, space, PORTS, { ports: [] });
    expect((await environment.operate({ kind: 'reconcile' })).status).toBe('succeeded');
    await bindPolicy(server, space, PORTS, { ports: [production.port] });
    for (const request of [{ kind: 'action', action: 'restart' }, { kind: 'drift_check' }])
      expect((await environment.operate(request)).errors[0].message).toContain(refusal(request.kind));
    expect(logins()).toEqual([1, 1]);

    expect((await environment.end()).computed_status).toBe('Ended');
    expect(logins()).toEqual([2, 2]);
  });

  /** Nothing connects. In place of a policy, the address 127.0.0.9 is refused. */
  async function run(plays: object[], { spec = '', files = {} } = {}) {
    const asked: Record<string, unknown>[][] = [];
    const { outcome, log, deployment } = await runGrain({
      bin,
      spec: spec || 'command-arguments: -i hosts',
      files: {
        hosts: '[web]\nweb1 ansible_host=127.0.0.2 ansible_user=app\n[db]\ndb1 ansible_host=127.0.0.9\n',
        'site.yml': stringify(plays, { aliasDuplicateObjects: false }),
        ...files,
      },
      checkPolicies(document) {
        asked.push(JSON.parse(document).hosts);
        const isRefused = asked.at(-1)?.some(({ address }) => address === '127.0.0.9');
        return Promise.resolve({
          refusal: isRefused ? { code: 'policy_denied', message: 'No.' } : undefined,
          manual: [],
        });
      },
    });
    const ranOn = [...log.matchAll(/"ran on (\S+)"/g)].map(([, host]) => host);
    const recorded = (deployment as { hosts: { name: string }[] } | undefined)?.hosts.map(({ name }) => name);
    return { ...outcome, asked, ranOn, recorded: recorded ?? [], log };
  }

  test('hosts are asked about once, as a dynamic inventory and --limit leave them', async () => {
    const hostvars = {
      web1: { ansible_host: '127.0.0.2', ansible_password: 'hunter22' },
      db1: { ansible_host: '127.0.0.9' },
    };
    const listed = JSON.stringify({ web: ['web1'], db: ['db1'], _meta: { hostvars } });
    const { error, asked, ranOn } = await run([play('all', say, say), play('localhost', say)], {
      spec: 'command-arguments: -i list.sh --limit web,localhost -u app',
      files: { 'list.sh': `#!/bin/sh\necho '${listed}'` },
    });
    expect([error, ranOn]).toEqual([undefined, ['web1', 'web1', 'localhost']]);
    const ssh = { connection: 'ssh', address: '127.0.0.2', ips: ['127.0.0.2'], port: 22, user: 'app' };
    const local = { connection: 'local', address: 'localhost', ips: [], port: null, user: null };
    expect(asked).toEqual([
      [
        { name: 'web1', groups: ['web'], ...ssh, proxy: null },
        { name: 'localhost', groups: [], ...local, proxy: null },
      ],
    ]);
  });

  const added = { add_host: { name: 'new', groups: 'fresh', ansible_host: '127.0.0.9' } };
  const moved = { set_fact: { ansible_host: '127.0.0.9' } };
  const looped = { ...say, delegate_to: '{{ item }}', loop: ['db1'], ignore_errors: true };
  test.each([
    ['add_host', [play('web', say, added), play('web,fresh', say)], ['web1'], ['web1']],
    ['delegate_to, whose failure is ignored', [play('web', looped), play('web', say)], [], ['web1']],
    ['a changed address', [play('web', moved, say)], [], []],
  ])(
    'a host that comes by %s is refused, and teardown does not learn of it',
    async (_how, plays, ranOn, recorded) => {
      expect(await run(plays)).toMatchObject({
        error: { message: 'No.' },
        isRefused: true,
        changedNothing: false,
        ranOn,
        recorded,
      });
    },
  );

  test("the address is the one that ssh's own options lead to", async () => {
    const plays = [
      { ...play('web', say), vars: { ansible_ssh_common_args: '-o HostName=127.0.0.9 -J 127.0.0.3' } },
    ];
    expect(await run(plays)).toMatchObject({
      ...{ isRefused: true, changedNothing: true, ranOn: [] },
      asked: [[{ name: 'web1', address: '127.0.0.9', proxy: expect.stringContaining('127.0.0.3') }]],
    });
  });
});
