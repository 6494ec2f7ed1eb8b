import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readConfig } from '../../src/agent/kubernetes/config.ts';
import { placePod } from '../../src/agent/kubernetes/placement.ts';
import { findEnd } from '../../src/agent/kubernetes/pod-state.ts';
import { blueprint, shellGrain } from '../support/client.ts';
import { addUser } from '../support/people.ts';
import { startTestServer, temporaryDirectory } from '../support/server.ts';
import { standInFor } from '../support/stand-in.ts';

const server = await startTestServer();

async function configWith(more: object) {
  const file = join(await temporaryDirectory(), 'runs.yaml');
  await writeFile(
    file,
    JSON.stringify({ image: 'own', namespace: 'yard', serviceAccount: 'runner', ...more }),
  );
  return readConfig(file);
}

test.each([
  [{ 'runner-namespace': 'other' }, {}, 'namespace "other"'],
  [{ 'service-account': 'default' }, {}, 'service account "yard/default"'],
  [
    { 'service-account': 'a', 'runner-namespace': 'b' },
    { namespaces: ['b'], serviceAccounts: ['a'] },
    '"b/a"',
  ],
  [{ 'service-account': 'agent' }, { serviceAccounts: ['*'] }, "the agent's own"],
  [{ image: 'own2' }, {}, 'image "own2"'],
  [{ 'node-selector': [{ pool: 'b' }] }, { nodeSelectors: ['pool=a'] }, '"pool=b"'],
  [{ 'pod-annotations': { role: 'admin' } }, {}, '"role=admin"'],
  [{ 'pod-labels': { 'grainyard/agent': 'x' } }, { podLabels: ['*'] }, 'set by the agent'],
  [{ 'pod-labels': { egress: 'all' } }, { podLabels: ['*'] }, 'its own value for "egress"'],
  [{ tolerations: [{ operator: 'Exists' }] }, { tolerations: ['dedicated'] }, 'toleration "*"'],
  [{ tolerations: 'all' }, {}, 'is not valid'],
])('%j is refused by an agent that allows %j', async (keys, allow, reason) => {
  const config = await configWith({ allow, podLabels: { egress: 'none' } });
  expect(() => placePod(config, 'yard/agent', { keys })).toThrow(reason);
});

test('a mistyped setting is refused', async () => {
  await expect(configWith({ allow: { image: [] } })).rejects.toThrow('allow: Unrecognized key: "image"');
});

test('a pod counts as gone only on the word of its kubelet', () => {
  const job = (reason: string, message = '') => ({
    status: { conditions: [{ type: 'Failed', status: 'True', reason, message }] },
  });
  const lost = { status: { phase: 'Failed', containerStatuses: [{ name: 'run', state: { running: {} } }] } };
  expect(findEnd(job('BackoffLimitExceeded'), 'a', lost)).toBeUndefined();
  const killed = job('PodFailurePolicy', 'Container run for pod yard/a failed with exit code 137');
  expect(findEnd(killed, 'a', undefined)).toContain('137');
  expect(findEnd(killed, 'b', undefined)).toBeUndefined();
});

test('an agent with no pods warns of placement, whatever its templates read, and refuses an image', async () => {
  const agent = { 'service-account': 'deployer', kubernetes: { 'node-selector': 'odd' } };
  const broken = { 'runner-namespace': '{{ .inputs.undeclared }}-{{ .params.absent }}', kubernetes: true };
  const grains = {
    placed: shellGrain('true', { agent }),
    broken: shellGrain('true', { agent: broken }),
    image: shellGrain('true', { image: 'tools:1', destroy: 'true' }),
  };
  const environment = await (
    await server.createSpace({ 'blueprints/app.yaml': blueprint({ grains }) })
  ).launch('app');
  await environment.settled();
  await environment.end();
  const runs = (await environment.runs()).map(
    ({ grain, status, error }) => `${grain} ${error?.code ?? status}`,
  );
  expect(runs.sort()).toEqual(['broken succeeded', 'image image_needs_kubernetes', 'placed succeeded']);
  expect(await environment.log('placed')).toContain('"service-account" has no effect');
});

test("a Space Member's input places a pod only if it is an allowed value, and a secret never does", async () => {
  await server.call('POST', '/api/settings/agents', { name: 'cluster' });
  const inputs = {
    free: {},
    listed: { 'allowed-values': ['a'] },
    secret: { sensitive: true, default: 'not-for-labels' },
  };
  const grainOf = (name: string) =>
    shellGrain('true', { agent: { name: 'cluster', 'service-account': `{{ .inputs.${name} }}` } });
  const grains = Object.fromEntries(Object.keys(inputs).map((name) => [name, grainOf(name)]));
  const space = await server.createSpace({ 'blueprints/app.yaml': blueprint({ inputs, grains }) });
  await server.call('POST', `${space.path}/catalog`, { blueprint_name: 'app' });
  const member = await addUser(server, { [space.name]: 'Space Member' });
  await member.call('POST', `${space.path}/environments`, {
    blueprint_name: 'app',
    inputs: { free: 'admin', listed: 'a' },
  });

  const standIn = standInFor(server, 'http');
  const placements = {};
  for (let left = 3; left > 0; left--) {
    const run = await standIn.claimNext('cluster', { isolation: 'pod', waitSeconds: 10 });
    placements[run.grain] = run.spec.placement;
  }
  expect(placements).toMatchObject({
    free: { refusal: { message: expect.stringContaining('Space Member') } },
    listed: { keys: { 'service-account': 'a' } },
    secret: { refusal: { message: expect.stringContaining('sensitive') } },
  });
});
