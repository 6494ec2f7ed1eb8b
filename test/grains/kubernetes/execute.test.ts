import { writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { blueprint } from '../../support/client.ts';
import { temporaryFolder } from '../../support/grain.ts';
import { freePorts, startCluster } from '../../support/kubernetes/cluster.ts';
import { type ClusterGrain, createClusterGrain } from '../../support/kubernetes/grain.ts';
import { startRelay } from '../../support/kubernetes/relay.ts';
import { startTestServer } from '../../support/server.ts';
import { createStandIn, expectFormerClustersCleared, REPLACED } from '../cluster/moves.ts';

const cluster = await startCluster();
const source = { path: 'k8s' };

const map = (name: string, data: object = {}, namespace?: string) => ({
  ...{ apiVersion: 'v1', kind: 'ConfigMap' },
  ...{ metadata: { name, namespace }, data },
});
const filesOf = (...objects: object[]) => ({
  'k8s/all.yaml': objects.map((each) => stringify(each)).join('---\n'),
});
const createGrain = (objects: object[], more: Partial<ClusterGrain> = {}) =>
  createClusterGrain(cluster, { kind: 'kubernetes', spec: { source }, files: filesOf(...objects), ...more });
const mapsIn = (namespace: string) => `/api/v1/namespaces/${namespace}/configmaps`;
const namesAt = async (path: string) => (await cluster.list(path)).map(({ metadata }) => metadata.name);
const summarize = ({
  changes = [],
  error,
}: {
  changes?: { target: string; summary: string }[];
  error?: object;
}) => error ?? changes.map(({ target, summary }) => `${summary} ${target.replace(/ .*\//, ' ')}`);

test('an environment applies manifests, hands on outputs, finds and repairs drift, and leaves nothing', async () => {
  const PATH = [cluster.bin, process.env.PATH].join(delimiter);
  const server = await startTestServer({ env: { PATH } });
  const namespace = await cluster.newNamespace();
  const token = await cluster.newToken(namespace);
  const scripts = { 'post-kubernetes-install': { source: { path: 'read.sh' }, outputs: ['size'] } };
  const spec = { source, authentication: ['cluster'], 'env-vars': { size: '{{ .inputs.size }}' }, scripts };
  const space = await server.createSpace({
    ...filesOf(map('web', { size: '$size' })),
    'read.sh': 'size=$(kubectl get configmap web -o jsonpath={.data.size}); cat "$KUBECONFIG"',
    'blueprints/app.yaml': blueprint({
      inputs: { size: { default: '3' } },
      outputs: { size: { value: '{{ .grains.web.scripts.post-kubernetes-install.outputs.size }}' } },
      grains: { web: { kind: 'kubernetes', spec } },
    }),
  });
  const store = `${space.path}/settings/credentialstore`;
  const save = (kubeconfig: string) =>
    server.request('POST', store, {
      name: 'cluster',
      cloud_type: 'kubernetes',
      credential_data: { kubeconfig },
    });
  expect((await save('~/.kube/config')).status).toBe(422);
  expect((await save(cluster.kubeconfigText({ namespace, user: { token } }))).status).toBeLessThan(300);

  const environment = await space.launch('app');
  expect((await environment.settled()).computed_status).toBe('Active');
  expect(JSON.stringify(await environment.outputs())).toContain('"3"');
  expect(await environment.log('web')).toMatch(/web: created[^]*"apiVersion":"v1"/);
  expect(await environment.log('web')).not.toContain(token);
  const [{ metadata }] = await cluster.list(mapsIn(namespace));
  expect(Object.values(metadata.labels)).toContain(environment.id);

  await cluster.call('PATCH', `${mapsIn(namespace)}/web`, { data: { size: '9' } });
  expect(JSON.stringify(await environment.operate({ kind: 'drift_check' }))).toContain(
    `ConfigMap ${namespace}/web`,
  );
  expect(await environment.operate({ kind: 'reconcile' })).toMatchObject({ status: 'succeeded' });
  expect(await cluster.list(mapsIn(namespace))).toMatchObject([{ data: { size: '3' } }]);
  expect((await environment.end()).computed_status).toBe('Ended');
  expect(await namesAt(mapsIn(namespace))).toEqual([]);

  const generated = await space.launch('k8s', { cluster: 'cluster' });
  expect((await generated.settled()).computed_status).toBe('Active');
  expect(await namesAt(mapsIn(namespace))).toEqual(['web']);
});

test('a preview shows what an update then changes and prunes, but no Secret', async () => {
  const secret = (stringData: object) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'login' },
    stringData,
  });
  const grain = await createGrain([map('kept', { a: '1' }), map('dropped'), secret({ old: 'one' })]);
  expect((await grain.deploy()).resources?.map(({ type }) => type)).toEqual([
    'ConfigMap',
    'ConfigMap',
    'Secret',
  ]);
  expect(summarize(await grain.checkDrift({ run: { tags: new Map([['later', 'tag']]) } }))).toEqual([]);

  expect((await grain.preview({ files: filesOf({ ...map('kept'), dat: {} }) })).error).toMatchObject({
    message: expect.stringContaining('.dat'),
    hint: expect.stringContaining('spelling'),
  });

  const files = filesOf(map('added'), map('kept', { a: '2' }), secret({ password: 'two' }));
  const expected = [
    'create ConfigMap added',
    'update ConfigMap kept',
    'update Secret login',
    'delete ConfigMap dropped',
  ];
  const preview = await grain.preview({ files });
  expect(summarize(preview)).toEqual(expected);
  expect(preview.changes?.slice(1, 3).map(({ diff }) => diff)).toEqual([
    '- data.a: "1"\n+ data.a: "2"',
    '- data.old: (hidden)\n+ data.password: (hidden)',
  ]);
  expect(await namesAt(mapsIn(grain.namespace))).toEqual(['dropped', 'kept']);
  expect(summarize(await grain.deploy({ files }))).toEqual(expected);
  expect(await namesAt(mapsIn(grain.namespace))).toEqual(['added', 'kept']);
});

test('random text reaches the cluster unchanged', async () => {
  const texts = fc
    .sample(fc.string({ unit: 'binary' }), { seed: 20, numRuns: 50 })
    .map((text) => text.replaceAll('\0', ''));
  const inputs = Object.fromEntries(
    [...texts, '1', 'null', 'a\n---\nb: c'].map((text, index) => [`v${index}`, text]),
  );
  const each = (value: (name: string) => string) =>
    Object.fromEntries(Object.keys(inputs).map((name) => [name, value(name)]));
  const spec = { source, 'env-vars': each((name) => `{{ .inputs.${name} }}`) };
  const grain = await createGrain(
    [
      map(
        'texts',
        each((name) => `$${name}`),
      ),
    ],
    { spec, inputs },
  );
  expect((await grain.deploy()).error).toBeUndefined();
  expect((await cluster.list(mapsIn(grain.namespace)))[0].data).toEqual(inputs);
});

test("a grain refuses another environment's object, and deletes only what it made", async () => {
  const first = await createGrain([map('there', { added: 'a' }), map('own')]);
  const { namespace } = first;
  await cluster.create(namespace, 'configmaps', 'there', { data: { before: 'b' } });
  expect((await first.deploy()).warnings).toMatchObject([{ code: 'object_shared' }]);
  const second = await createGrain([map('second'), map('own')], { spec: { source, namespace } });
  expect(await second.deploy()).toMatchObject({
    changedNothing: true,
    error: { code: 'object_owned', message: expect.stringContaining(first.environmentId) },
  });
  expect((await second.deploy({ files: filesOf(map('there', { before: 'c' })) })).error?.hint).toContain(
    'did not make',
  );
  await second.destroy();
  expect(await namesAt(mapsIn(namespace))).toEqual(['own', 'there']);

  await cluster.call('PATCH', `${mapsIn(namespace)}/own`, { metadata: { annotations: null } });
  expect((await first.destroy()).warnings).toEqual([]);
  expect((await cluster.list(mapsIn(namespace))).map(({ data }) => data)).toEqual([{ before: 'b' }]);
});

test('definitions and namespaces go before their objects, and stay while others use them', async () => {
  const schema = { openAPIV3Schema: { type: 'object' } };
  const definition = {
    ...{ apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' },
    metadata: { name: 'widgets.example.com' },
    spec: {
      ...{ group: 'example.com', scope: 'Namespaced', names: { kind: 'Widget', plural: 'widgets' } },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  };
  const widget = { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w', namespace: 'made' } };
  const grain = await createGrain([
    widget,
    definition,
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'made' } },
  ]);
  expect((await grain.preview()).changes).toHaveLength(3);
  expect((await grain.deploy()).error).toBeUndefined();
  expect(await namesAt('/apis/example.com/v1/widgets')).toEqual(['w']);

  await cluster.create('made', 'secrets', 'release', { type: 'helm.sh/release.v1' });
  const ended = await grain.destroy();
  expect(summarize(ended)).toEqual([
    'delete Widget w',
    'delete CustomResourceDefinition widgets.example.com',
  ]);
  expect(ended.warnings).toMatchObject([{ message: expect.stringContaining('Secret made/release') }]);
  expect((await cluster.call('GET', '/api/v1/namespaces/made')).metadata.annotations).toBeUndefined();
});

test.each(['reconcile', 'end'])('after a kill in the middle of an apply, the %s works', async (next) => {
  const grain = await createGrain([map('a'), map('b')]);
  // It applies the first object alone, and hangs. The stopped run saves nothing more, as when its agent dies.
  const bin = await temporaryFolder();
  const script = `#!/bin/sh\n[ "$1" = apply ] || exec ${cluster.bin}/kubectl "$@"\n${cluster.bin}/kubectl "$@" -l first\nexec sleep 60`;
  await writeFile(join(bin, 'kubectl'), script, { mode: 0o755 });
  const files = filesOf({ ...map('a'), metadata: { name: 'a', labels: { first: '' } } }, map('b'));
  const stop = new AbortController();
  const spec = { source, 'env-vars': { PATH: `${bin}:/bin:/usr/bin` } };
  const killed = grain.deploy({ files, spec, signal: stop.signal });
  await expect.poll(() => namesAt(mapsIn(grain.namespace))).toEqual(['a']);
  stop.abort();
  expect((await killed).error).toBeDefined();

  expect((await (next === 'end' ? grain.destroy() : grain.deploy())).error).toBeUndefined();
  expect(await namesAt(mapsIn(grain.namespace))).toEqual(next === 'end' ? [] : ['a', 'b']);
});

test('a grain stays with the cluster of its deploy, and follows a rotated token', async () => {
  const elsewhere = {
    run: { credentials: [cluster.credential({ server: `https://127.0.0.1:${(await freePorts(1))[0]}` })] },
  };
  const moved = await createGrain([map('a')]);
  await moved.deploy();
  expect((await moved.deploy(elsewhere)).error?.code).toBe('cluster_changed');
  expect(summarize(await moved.destroy(elsewhere))).toEqual(['delete ConfigMap a']);

  const rotated = await createGrain([map('a')]);
  const { namespace } = rotated;
  const withNewToken = async () => ({
    run: {
      credentials: [cluster.credential({ namespace, user: { token: await cluster.newToken(namespace) } })],
    },
  });
  await rotated.deploy(await withNewToken());
  await cluster.call('DELETE', `/apis/rbac.authorization.k8s.io/v1/namespaces/${namespace}/rolebindings`);
  expect(summarize(await rotated.destroy(await withNewToken()))).toEqual(['delete ConfigMap a']);
});

test('a grain follows its cluster to another address, and leaves a cluster that is gone', async () => {
  const at = (server: string, namespace: string) => ({
    run: { credentials: [] },
    spec: { source, kubeconfig: cluster.kubeconfigText({ server, namespace }) },
  });
  const relay = await startRelay(cluster);
  const [followed, replaced] = [await createGrain([map('a')]), await createGrain([map('a')])];
  await followed.deploy(at(relay.url, followed.namespace));
  // A user who may not read kube-system cannot tell that two addresses lead to one cluster.
  const { namespace } = replaced;
  const user = { token: await cluster.newToken(namespace) };
  const kubeconfig = cluster.kubeconfigText({ server: relay.url, namespace, user });
  await replaced.deploy({ run: { credentials: [] }, spec: { source, kubeconfig } });
  expect((await replaced.deploy(at(cluster.url, namespace))).error?.code).toBe('cluster_changed');

  await relay.close();
  const same = await followed.deploy(at(cluster.url, followed.namespace));
  expect([summarize(same), same.warnings]).toEqual([[], []]);
  expect(summarize(await followed.destroy(at(relay.url, followed.namespace)))).toEqual([
    'delete ConfigMap a',
  ]);

  // Only "kubeconfig" may move a grain, and a credential may not.
  expect((await replaced.deploy()).error?.code).toBe('cluster_changed');
  await cluster.call('DELETE', `${mapsIn(namespace)}/a`);
  const moved = await replaced.deploy(at(cluster.url, namespace));
  expect([summarize(moved), moved.warnings]).toMatchObject([
    ['create ConfigMap a'],
    [REPLACED, { code: 'left_in_former_cluster' }],
  ]);
  expect(summarize(await replaced.destroy(at(cluster.url, namespace)))).toEqual(['delete ConfigMap a']);
});

test('objects in a former cluster stay on record until they are removed', () =>
  expectFormerClustersCleared(cluster, { kind: 'kubernetes', spec: { source }, files: filesOf(map('web')) }));

test('a grain that returns to a former cluster keeps its objects there, and its teardown clears both', async () => {
  const [a, b] = [await createStandIn(cluster, { source }), await createStandIn(cluster, { source })];
  const grain = await createGrain([map('web')]);
  await grain.deploy(a.named);
  await a.close();
  await grain.deploy(b.named);
  await Promise.all([a.open(), b.close()]);
  expect(await grain.deploy(a.named)).toMatchObject({ changes: [], warnings: [REPLACED, b.warning] });
  await b.open();
  const ended = await grain.destroy(a.named);
  expect([ended.changes?.length, ended.warnings, await a.uids(), await b.uids()]).toEqual([2, [], [], []]);
});

test('a teardown fails while a former cluster answers but refuses the removal', async () => {
  const relay = await startRelay(cluster);
  const grain = await createGrain([map('a')], { run: { credentials: [] } });
  const other = await cluster.newNamespace();
  const [token, outsider] = [await cluster.newToken(grain.namespace), await cluster.newToken(other)];
  const at = (server: string, namespace: string, user: { token: string }) => ({
    spec: { source, namespace, kubeconfig: cluster.kubeconfigText({ server, user }) },
  });
  await grain.deploy(at(relay.url, grain.namespace, { token }));
  await relay.close();
  const next = at(cluster.url, other, { token: outsider });
  await grain.deploy(next);

  const stranger = await cluster.newToken(await cluster.newNamespace());
  grain.editRecord((text) => text.replaceAll(relay.url, cluster.url).replaceAll(token, stranger));
  expect((await grain.destroy(next)).error?.message).toMatch(/forbidden/i);
  expect(await namesAt(mapsIn(grain.namespace))).toEqual(['a']);

  grain.editRecord((text) => text.replaceAll(stranger, token));
  expect((await grain.destroy(next)).error).toBeUndefined();
  expect([await namesAt(mapsIn(grain.namespace)), await namesAt(mapsIn(other))]).toEqual([[], []]);
});

test('a former cluster is forgotten once another cluster answers at its address', async () => {
  const relay = await startRelay(cluster);
  const grain = await createGrain([map('a')], { run: { credentials: [] } });
  const at = (server: string, namespace: string) => ({
    spec: { source, namespace, kubeconfig: cluster.kubeconfigText({ server }) },
  });
  await grain.deploy(at(relay.url, grain.namespace));
  const { uid } = (await cluster.call('GET', '/api/v1/namespaces/kube-system')).metadata;
  grain.editRecord((text) => text.replace(uid, 'the-id-of-a-deleted-cluster'));

  const next = at(cluster.url, await cluster.newNamespace());
  expect((await grain.deploy(next)).warnings).toMatchObject([REPLACED]);
  await relay.close();
  expect((await grain.destroy(next)).warnings).toEqual([]);
  expect(await namesAt(mapsIn(grain.namespace))).toEqual(['a']);
});

test("a grain uses its agent's service account or the Secret that it names, and no kubeconfig on the machine", async () => {
  const grain = await createGrain([map('a')], { run: { credentials: [] } });
  expect((await grain.deploy({ run: { env: { KUBECONFIG: cluster.kubeconfig } } })).error?.code).toBe(
    'no_cluster',
  );

  const own = await cluster.newNamespace();
  const directory = await temporaryFolder();
  for (const [name, text] of Object.entries({
    token: await cluster.newToken(own),
    'ca.crt': cluster.ca,
    namespace: own,
  }))
    await writeFile(join(directory, name), text);
  const run = { serviceAccount: { server: cluster.url, directory } };
  expect((await grain.deploy({ run, spec: { source, namespace: own } })).error?.code).toBe('agent_namespace');
  expect((await grain.deploy({ run })).error).toMatchObject({
    message: expect.stringMatching(/system:serviceaccount:.*"default"/),
    hint: expect.stringContaining('RoleBinding'),
  });

  const stringData = { config: cluster.kubeconfigText({ namespace: grain.namespace }) };
  await cluster.create(own, 'secrets', 'other', { stringData });
  const permissions = { 'secret-name': 'other', 'destination-context-name': 'test' };
  const named = { run, spec: { source, agent: { kubernetes: { permissions } } } };
  await grain.deploy(named);
  expect(await namesAt(mapsIn(grain.namespace))).toEqual(['a']);
  await cluster.call('DELETE', `/api/v1/namespaces/${own}/secrets/other`);
  expect(summarize(await grain.destroy(named))).toEqual(['delete ConfigMap a']);
});

test('a kubeconfig may be a value, and tags may be turned off', async () => {
  const run = { credentials: [], tags: new Map([['team', 'a b']]) };
  const grain = await createGrain([map('a')], { run });
  const inputs = { text: cluster.kubeconfigText({ namespace: grain.namespace }) };
  const annotationsWith = async (tags: object) => {
    await grain.deploy({ inputs, spec: { source, kubeconfig: '{{ .inputs.text }}', tags } });
    return (await cluster.list(mapsIn(grain.namespace)))[0].metadata.annotations;
  };
  expect(await annotationsWith({})).toMatchObject({ 'grainyard/tags': '{"team":"a b"}' });
  expect(Object.keys(await annotationsWith({ 'auto-tag': false }))).toEqual(['grainyard/owner']);
});
