import { writeFile } from 'node:fs/promises';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../../src/agent/http/connection.ts';
import { startRemoteAgent } from '../../src/agent/http/remote-agent.ts';
import { PROTOCOL_VERSION } from '../../src/protocol/messages.ts';
import { startBalancer } from '../support/balancer.ts';
import { createCanary } from '../support/canary.ts';
import { blueprint, connectTo, shellGrain } from '../support/client.ts';
import { startProxy } from '../support/proxy.ts';
import { startTestServer, temporaryDirectory } from '../support/server.ts';
import { standInFor } from '../support/stand-in.ts';

const server = await startTestServer();
const standIn = standInFor(server, 'http');
const AGENTS = '/api/settings/agents';

async function startAgent(agentToken: string, settings = {}) {
  const own = { agentToken, server: server.url(), offlineSeconds: 60, dataDir: await temporaryDirectory() };
  const agent = await startRemoteAgent({ ...server.options, ...own, ...settings }, pino({ level: 'silent' }));
  onTestFinished(() => agent.stop());
  return agent;
}

async function launchOn(name: string, command: string) {
  const grains = { a: shellGrain(command, { agent: { name }, destroy: 'true' }) };
  return (await server.createSpace({ 'blueprints/app.yaml': blueprint({ grains }) })).launch('app');
}

test('a token is shown once, and serves only the spaces that it was made for', async () => {
  const { name, token } = await server.call('POST', AGENTS, {
    name: 'few',
    allowed_space_names: ['default'],
  });
  expect((await startAgent(token)).name).toBe(name);
  const listed = await server.call('GET', AGENTS);
  expect(listed.find((agent) => agent.name === name)).toMatchObject({ status: 'active', has_token: true });
  expect(JSON.stringify([listed, await server.sql('SELECT * FROM agents')])).not.toContain(token);
  await expect(launchOn(name, 'true')).rejects.toThrow('agent_not_allowed');
  expect((await server.request('POST', AGENTS, { name })).status).toBe(409);
  expect((await connectTo(server.url, token).request('GET', '/api/spaces')).status).toBe(401);
  await expect(startAgent(server.token)).rejects.toThrow("The agent's token is wrong");
});

test('a rotation lets a run finish, and a revocation stops one', async () => {
  const gate = `${await temporaryDirectory()}/open`;
  const first = await startAgent((await server.call('POST', AGENTS, { name: 'rotated' })).token);
  const spared = await launchOn('rotated', `echo began; until test -e ${gate}; do sleep 0.05; done`);
  await expect.poll(() => spared.log('a')).toMatch(/^began$/m);
  const { token } = await server.call('POST', `${AGENTS}/rotated/token`);
  await expect.poll(() => first.turnedAway.aborted).toBe(true);
  const second = await startAgent(token, { leaseSeconds: 1 });
  await launchOn('rotated', `touch ${gate}`);
  expect((await spared.settled()).computed_status).toBe('Active');

  const stopped = await launchOn('rotated', 'echo began; sleep 100');
  await expect.poll(() => stopped.log('a')).toMatch(/^began$/m);
  await server.call('DELETE', `${AGENTS}/rotated/token`);
  await second.stop();
  await expect.poll(stopped.runs).toMatchObject([{ status: 'interrupted' }]);
});

test('a run that is given to an agent which has gone goes to the next, and is not interrupted', async () => {
  const { token } = await server.call('POST', AGENTS, { name: 'gone' });
  const environment = await launchOn('gone', 'true');
  const request = {
    key: crypto.randomUUID(),
    leaseSeconds: 30,
    waitSeconds: 20,
    missingKinds: [],
    isolation: 'off',
  };
  await connectTo(server.url, token).call('POST', `/api/agent/${PROTOCOL_VERSION}/claim`, request);
  expect(await environment.runs()).toMatchObject([{ status: 'running' }]);
  await server.sql(`UPDATE runs SET lease_expires_at = now() WHERE environment_id = '${environment.id}'`);

  await startAgent(token);
  await environment.settled();
  expect(await environment.runs()).toMatchObject([{ status: 'succeeded' }]);
});

test("an agent gets no secret or host key of another's, and the server masks those in what it sends", async () => {
  await server.call('POST', AGENTS, { name: 'edge' });
  const [unread, credential, read, tail] = Array.from({ length: 4 }, createCanary);
  const space = await server.createSpace({
    'blueprints/app.yaml': blueprint({
      inputs: { unread: { sensitive: true }, read: { sensitive: true } },
      outputs: { found: { value: '{{ .grains.b.outputs.found }}' } },
      grains: {
        a: shellGrain('echo {{ .inputs.unread }}', { authentication: ['cloud'] }),
        b: shellGrain('echo {{ .inputs.read }}', { dependsOn: 'a', agent: { name: 'edge' } }),
      },
    }),
  });
  const cloud = {
    name: 'cloud',
    cloud_type: 'generic',
    credential_data: { env: { KEY: credential.secret, LONG: read.secret + tail.secret } },
  };
  await server.call('POST', `${space.path}/settings/credentialstore`, cloud);
  const environment = await space.launch('app', { unread: unread.secret, read: read.secret });
  await server.sql(
    `INSERT INTO host_keys (environment_id, host, type, key, agent) VALUES ('${environment.id}', 'inner', 't', 'k', 'default')`,
  );
  const { api, ...run } = await standIn.claimNext('edge', { waitSeconds: 20 });
  expect([unread, credential, read].map(({ isIn }) => isIn(JSON.stringify(run)))).toEqual([
    false,
    false,
    true,
  ]);
  expect(run.hostKeys).toEqual([]);

  // The longer secret starts with one that the agent knows, and so has masked.
  const printed = Buffer.from(
    `the host has ${credential.secret} and ${unread.secret} and ******${tail.secret}\n`,
  );
  for (const [offset, end] of [
    [0, 35],
    [35, 40],
  ])
    await api.appendOutput({ offset, data: printed.subarray(offset, end) });
  expect(await environment.log('b')).toBe('the host has ');
  await api.finish({
    ...{ status: 'succeeded', logEnd: { offset: 40, data: printed.subarray(40) } },
    warnings: [{ code: 'seen', message: unread.secret }],
    outputs: { outputs: { found: { data: credential.secret, supplied: true, sensitive: false } } },
  });
  const shown = JSON.stringify([
    await environment.settled(),
    await environment.runs(),
    await environment.log('b'),
  ]);
  expect([unread, credential].map(({ isIn }) => isIn(shown))).toEqual([false, false]);
  expect(await environment.log('b')).toMatch(/^the host has \*+ and \*+ and \*+\n$/);
});

test('an agent of another version is told to upgrade, and plain HTTP is for loopback alone', async () => {
  const { token } = await server.call('POST', AGENTS, { name: 'old' });
  expect(await connectTo(server.url, token).request('POST', '/api/agent/1/claim', {})).toMatchObject({
    status: 409,
    body: { message: expect.stringContaining('Upgrade the agent') },
  });
  for (const address of [
    'http://grainyard.invalid',
    'http://127.0.0.1.invalid',
    'grainyard.invalid',
    'https://a:b@grainyard.invalid',
  ])
    expect(() => connect(address, {})).toThrow(/plain/);
});

test('a run that finished while its agent was cut off holds up no teardown once the agent is back', async () => {
  const relay = await startProxy(server.url);
  onTestFinished(() => relay.close());
  const { token } = await server.call('POST', AGENTS, { name: 'cut' });
  const agent = await startAgent(token, { server: relay.url, leaseSeconds: 1, offlineSeconds: 3000 });
  const gate = `${await temporaryDirectory()}/open`;
  const environment = await launchOn('cut', `echo began; until test -e ${gate}; do sleep 0.05; done`);
  await expect.poll(() => environment.log('a')).toMatch(/^began$/m);
  relay.refuse();
  await writeFile(gate, '');
  await expect.poll(environment.runs).toMatchObject([{ status: 'interrupted' }]);
  relay.mend();
  expect((await environment.end()).computed_status).toBe('Ended');
  await agent.stop();
});

test('a run whose confirmation comes too late is executed once, by the same agent', async () => {
  const balancer = await startBalancer(() => [server.url()], 0);
  onTestFinished(balancer.close);
  await startAgent((await server.call('POST', AGENTS, { name: 'late' })).token, {
    server: balancer.url,
    leaseSeconds: 2,
  });
  let isCut = true;
  const keepCutting = async () => {
    while (isCut) await balancer.spoil('request cut', /renew$/);
  };
  void keepCutting();
  const environment = await launchOn('late', 'echo once');
  const requeued = `SELECT FROM events WHERE environment_id = '${environment.id}' AND data::text LIKE '%"queued"%'`;
  await expect.poll(async () => (await server.sql(requeued)).length).toBeGreaterThan(1);
  isCut = false;
  await environment.settled();
  expect(await environment.runs()).toMatchObject([{ status: 'succeeded' }]);
  expect((await environment.log('a')).match(/^once$/gm)).toHaveLength(1);
});
