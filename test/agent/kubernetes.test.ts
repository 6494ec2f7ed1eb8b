import { once } from 'node:events';
import { cp, mkdir, readdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { type AddressInfo, connect } from 'node:net';
import { join, resolve } from 'node:path';
import { createServer } from 'node:tls';
import { execa } from 'execa';
import { afterEach, expect, test } from 'vitest';
import { afterFile, temporaryDirectory } from '../support/cleanup.ts';
import { ansibleGrain, blueprint, connectTo, playbook, shellGrain } from '../support/client.ts';
import { createTestDatabase } from '../support/database.ts';
import { freePorts, startCluster } from '../support/kubernetes/cluster.ts';
import { startKubelet } from '../support/kubernetes/kubelet.ts';
import { pathWithAnsible, pathWithTerraform } from '../support/tools.ts';

// The server and the agent are installed from their charts, and run as the pods of their Deployments.

const IMAGE = 'registry.invalid/grainyard:1';
const EE = 'registry.invalid/ee/network:1';
const [ADMIN_TOKEN, AGENT_TOKEN] = ['the-token-of-the-admin', 'the-token-of-the-agent'];
/** One test waits this out. The pods that start beside it must make it on a busy machine. */
const START_SECONDS = 25;

const scratch = await temporaryDirectory();
const cluster = await startCluster();
const kubelet = await startKubelet(cluster, {
  [IMAGE]: { entrypoint: [process.execPath, await installGrainyard()], path: pathWithTerraform },
  [EE]: { entrypoint: [], path: pathWithAnsible },
});
const [port] = await freePorts(1);
const server = connectTo(() => `http://127.0.0.1:${port}`, ADMIN_TOKEN);
const ingress = await startIngress();

await Promise.all(['yard', 'team', 'full'].map(cluster.createNamespace));
await Promise.all([
  cluster.create('yard', 'secrets', 'server', {
    stringData: {
      ...{ DATABASE_URL: await createTestDatabase(), GRAINYARD_SECRET_KEY: 'ab'.repeat(32) },
      ...{ GRAINYARD_ADMIN_TOKEN: ADMIN_TOKEN, GRAINYARD_DEFAULT_AGENT_TOKEN: AGENT_TOKEN },
    },
  }),
  cluster.create('yard', 'secrets', 'agent', {
    stringData: { GRAINYARD_AGENT_TOKEN: AGENT_TOKEN, NO_PROXY: 'inner.invalid' },
  }),
  cluster.create('yard', 'configmaps', 'ca', { data: { 'ca.crt': ingress.cert } }),
  cluster.create('team', 'serviceaccounts', 'deployer'),
  cluster.create('full', 'resourcequotas', 'none', { spec: { hard: { pods: '0' } } }),
]);
await Promise.all([
  cluster.install('yard', 'grainyard', 'charts/grainyard', {
    image: IMAGE,
    existingSecret: 'server',
    port,
    ingress: { host: 'grainyard.invalid' },
  }),
  cluster.install('yard', 'agent', 'charts/grainyard-agent', {
    ...{ image: IMAGE, server: ingress.url, existingSecret: 'agent', caConfigMap: 'ca' },
    runs: {
      startSeconds: START_SECONDS,
      // Spelt out, so that the stand-in for the kubelet can replace it.
      cluster: { credentials: '/var/run/secrets/kubernetes.io/serviceaccount' },
      allow: {
        ...{
          namespaces: ['team', 'full'],
          serviceAccounts: ['team/deployer', 'absent'],
          images: ['registry.invalid/ee/*'],
        },
        ...{
          nodeSelectors: ['pool=*'],
          tolerations: ['dedicated'],
          podLabels: ['team=*'],
          podAnnotations: ['note=*'],
        },
      },
    },
  }),
]);

/** With links for its packages, which spares the init container the copying of all that development needs. */
async function installGrainyard() {
  const app = join(scratch, 'app');
  await mkdir(join(app, 'node_modules'), { recursive: true });
  await cp('dist', join(app, 'dist'), { recursive: true });
  const packages = (await readdir('node_modules')).map((name) => `node_modules/${name}`);
  for (const name of ['package.json', 'prisma', 'examples', ...packages])
    await symlink(resolve(name), join(app, name));
  return join(app, 'dist/cli/main.js');
}

/** TLS from a private CA in front of the server. */
async function startIngress() {
  const [key, cert] = [join(scratch, 'key'), join(scratch, 'cert')];
  await execa`openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout ${key} -out ${cert}`;
  const files = { key: await readFile(key, 'utf8'), cert: await readFile(cert, 'utf8') };
  const proxy = createServer(files, (client) => {
    const upstream = connect(port, '127.0.0.1').on('error', () => client.destroy());
    client
      .on('error', () => upstream.destroy())
      .pipe(upstream)
      .pipe(client);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  afterFile(() => proxy.close());
  return { cert: files.cert, url: `https://127.0.0.1:${(proxy.address() as AddressInfo).port}` };
}

const OF_RUNS = '?labelSelector=grainyard/agent';
const listPods = () => cluster.list(`/api/v1/pods${OF_RUNS}`);
const listJobs = () => cluster.list('/apis/batch/v1/jobs');
const listSecrets = () => cluster.list(`/api/v1/secrets${OF_RUNS}`);
const agentPod = async () =>
  (await cluster.list('/api/v1/pods?labelSelector=app.kubernetes.io/name=grainyard-agent')).find(
    ({ metadata }) => !metadata.deletionTimestamp,
  );
const pathOf = ({ metadata }) => `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;
const untilAgentIsReady = () =>
  expect.poll(async () => kubelet.logOf(await agentPod())).toContain('is ready');

async function podOf(grain: string) {
  const find = async () =>
    (await listPods()).findLast(({ metadata }) => metadata.annotations['grainyard/grain'] === grain);
  await expect.poll(find).toBeDefined();
  return find();
}

async function launch(fields: object, files = {}) {
  await untilAgentIsReady();
  return (await server.createSpace({ 'blueprints/app.yaml': blueprint(fields), ...files })).launch('app');
}

const byGrain = (runs) => Object.fromEntries(runs.map((run) => [run.grain, run]));
const waitingFor = (gate: string) =>
  `echo began; echo x >> ${gate}.count; until test -e ${gate}; do sleep 0.1; done`;

afterEach(async ({ task, expect }) => {
  if (task.result?.state === 'fail') console.error(kubelet.logs);
  kubelet.pause(false);
  // After a concurrent test, this also waits for the slowest of the others.
  await expect
    .poll(async () => [...(await listJobs()), ...(await listSecrets()), ...(await listPods())], {
      timeout: 110_000,
    })
    .toEqual([]);
});

test("a run's pod is placed as its grain says, holds only the run's token, and is placed so again for teardown", async () => {
  const kubernetes = {
    ...{
      'node-selector': [{ pool: 'main' }],
      'pod-labels': [{ team: '{{ .inputs.team }}' }],
      'pod-annotations': { note: 7 },
    },
    tolerations: [{ key: 'dedicated', operator: 'Exists' }],
  };
  const agent = { 'service-account': 'deployer', 'runner-namespace': 'team', kubernetes };
  await untilAgentIsReady();
  // A run that has finished has no pod, Job or Secret left to look at.
  kubelet.pause(true);
  const environment = await launch(
    {
      inputs: { team: { default: 'red' } },
      grains: {
        placed: shellGrain(
          'echo "proxy: $NO_PROXY, tokens: $(env | grep -c TOKEN), cluster: $KUBERNETES_SERVICE_PORT"',
          {
            agent,
            destroy: 'true',
          },
        ),
        play: ansibleGrain('site.yaml', { image: EE }),
      },
    },
    { 'site.yaml': playbook({ debug: { msg: 'from the image' } }) },
  );
  const [placed, play] = [await podOf('placed'), await podOf('play')];
  const [jobs, secrets] = [await listJobs(), await listSecrets()];
  kubelet.pause(false);
  expect(placed).toMatchObject({
    metadata: { namespace: 'team', labels: { team: 'red' }, annotations: { note: '7' } },
    spec: {
      serviceAccountName: 'deployer',
      nodeSelector: { pool: 'main' },
      tolerations: expect.arrayContaining(kubernetes.tolerations),
    },
  });
  expect(play.spec).toMatchObject({
    serviceAccountName: 'agent-runner',
    initContainers: [{ image: IMAGE }],
    containers: [{ image: EE }],
  });
  expect(play.spec.volumes.map(({ name }) => name)).toEqual(['data', 'runtime', 'ca']);
  for (const { metadata, data } of secrets) {
    expect(Object.keys(data)).toEqual(['GRAINYARD_RUN_TOKEN', 'NO_PROXY', 'ca-0.pem']);
    expect(jobs.map((job) => job.metadata.uid)).toContain(metadata.ownerReferences[0].uid);
    expect(JSON.stringify(jobs)).not.toContain(atob(data.GRAINYARD_RUN_TOKEN).split('.')[1]);
  }
  expect((await environment.settled()).computed_status).toBe('Active');
  expect(await environment.log('placed')).toContain(
    `proxy: inner.invalid, tokens: 0, cluster: ${cluster.port}`,
  );
  expect(await environment.log('play')).toContain('from the image');
  expect(await server.call('GET', '/api/settings/agents')).toMatchObject([
    { processes: [{ isolation: 'pod', isolated: true }] },
  ]);

  await server.call('POST', `${environment.path}/update_v2`, { inputs: { team: 'blue' } });
  await environment.settled();
  expect(await environment.runs()).toHaveLength(2);
  await expect.poll(listPods).toEqual([]);
  kubelet.pause(true);
  const ending = environment.end();
  expect((await podOf('placed')).metadata).toMatchObject({ namespace: 'team', labels: { team: 'red' } });
  kubelet.pause(false);
  expect((await ending).computed_status).toBe('Ended');
});

test.concurrent(
  'an evicted pod saves its state, a killed one is retried at once, and a second pod executes nothing',
  async () => {
    const [apply, gate] = [join(scratch, 'apply'), join(scratch, 'retry')];
    const main = `
    resource "terraform_data" "first" { triggers_replace = abspath(path.module) }
    resource "terraform_data" "second" {
      depends_on = [terraform_data.first]
      provisioner "local-exec" { command = "${waitingFor(apply)}" }
    }`;
    const grains = {
      vm: { kind: 'terraform', spec: { source: { path: 'module' }, retries: 1 } },
      killed: shellGrain(waitingFor(gate), { retries: 1 }),
    };
    const environment = await launch({ grains }, { 'module/main.tf': main });
    const count = (file: string) => readFile(`${file}.count`, 'utf8').catch(() => '');
    await expect.poll(async () => (await count(apply)) + (await count(gate))).toBe('x\nx\n');

    const [vm, killed] = [await podOf('vm'), await podOf('killed')];
    const twin = await cluster.create('yard', 'pods', 'twin', {
      spec: { ...killed.spec, nodeName: undefined },
    });
    await expect.poll(() => kubelet.logOf(twin)).toContain('Another pod has this run');
    expect(await count(gate)).toBe('x\n');
    await cluster.call('DELETE', pathOf(twin));

    await cluster.call('POST', `${pathOf(vm)}/eviction`, {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { name: vm.metadata.name },
    });
    kubelet.kill(killed);
    await expect.poll(async () => (await count(apply)) + (await count(gate))).toBe('x\nx\nx\nx\n');
    await Promise.all([apply, gate].map((file) => writeFile(file, '')));
    expect((await environment.settled()).computed_status).toBe('Active');
    const runs = await environment.runs();
    expect(runs).toHaveLength(4);
    expect(byGrain(runs.filter(({ status }) => status === 'interrupted'))).toMatchObject({
      vm: { error: { message: expect.stringContaining('Kubernetes stopped') } },
      killed: { error: { message: expect.stringContaining('exit code 137') } },
    });
    expect(await environment.log('vm')).toContain('terraform_data.first: Refreshing state');
    expect(await environment.log('vm')).not.toContain('terraform_data.first: Creating');
  },
);

test.concurrent('a pod stops its run at the time limit', async () => {
  const environment = await launch({ grains: { slow: shellGrain('sleep 100', { timeout: 'PT1S' }) } });
  await environment.settled();
  expect(await environment.runs()).toMatchObject([{ status: 'timed_out' }]);
});

test.concurrent('a pod that cannot start says why, and changes nothing', async () => {
  const failing = (agent: object, image?: string) => shellGrain('true', { agent, image, destroy: 'true' });
  const unstarted = await launch({
    grains: {
      image: failing({}, 'registry.invalid/ee/absent'),
      account: failing({ 'service-account': 'absent' }),
      quota: failing({ 'runner-namespace': 'full' }),
      node: failing({ kubernetes: { 'node-selector': { pool: 'gpu' } } }),
      label: failing({ kubernetes: { 'pod-labels': { team: 'no spaces' } } }),
      forbidden: failing({ 'runner-namespace': 'kube-system' }),
    },
  });
  await unstarted.settled();
  const failure = (text: string) => ({ status: 'failed', error: { message: expect.stringContaining(text) } });
  expect(byGrain(await unstarted.runs())).toMatchObject({
    image: failure('ImagePullBackOff'),
    account: failure('serviceaccount "absent" not found'),
    quota: failure('exceeded quota'),
    node: failure('Unschedulable'),
    label: failure('Invalid value: "no spaces"'),
    forbidden: failure('does not allow the namespace "kube-system"'),
  });
  expect((await unstarted.end()).computed_status).toBe('Ended');
  expect(await unstarted.runs()).toHaveLength(6);
});

test('running and pending runs outlive their agent, and a cancel leaves nothing behind', async () => {
  const gate = join(scratch, 'restart');
  const environment = await launch({ grains: { running: shellGrain(waitingFor(gate)) } });
  const cancelled = await launch({ grains: { long: shellGrain('echo began; sleep 100') } });
  await expect
    .poll(async () => (await environment.log('running')) + (await cancelled.log('long')))
    .toMatch(/^began$.*^began$/ms);
  kubelet.pause(true);
  const waiting = await launch({ grains: { pending: shellGrain('true') } });
  const unwanted = await launch({ grains: { unwanted: shellGrain('true', { destroy: 'true' }) } });
  await Promise.all(['pending', 'unwanted'].map(podOf));
  expect((await unwanted.end()).computed_status).toBe('Ended');
  expect(await unwanted.runs()).toMatchObject([{ status: 'cancelled' }]);

  const agent = await agentPod();
  kubelet.kill(agent);
  await cluster.call('DELETE', pathOf(agent));
  kubelet.pause(false);
  await untilAgentIsReady();

  await writeFile(gate, '');
  await cancelled.end();
  await Promise.all([environment, waiting].map(({ settled }) => settled()));
  const statuses = await Promise.all([environment, waiting, cancelled].map(({ runs }) => runs()));
  expect(statuses.flat().map(({ status }) => status)).toEqual(['succeeded', 'succeeded', 'cancelled']);
});
