import { mkdir, writeFile } from 'node:fs/promises';
import { constants } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { execa, type ResultPromise } from 'execa';
import { afterFile, temporaryDirectory } from '../cleanup.ts';
import type { Cluster } from './cluster.ts';

/** What stands for an image: the command that gets the container's `args`, and its PATH. */
type Images = Record<string, { entrypoint: string[]; path: string } | undefined>;

const NODE_LABELS = { pool: 'main' };

/**
 * Stands in for the scheduler and one node's kubelet. A container is a process on this machine, and a volume is a
 * directory whose path replaces the mount's in arguments, variables and files. No probe or security context applies.
 */
export async function startKubelet(cluster: Cluster, images: Images) {
  const root = await temporaryDirectory();
  const started = new Map<string, { done: Promise<void>; child?: ResultPromise; isStopping?: boolean }>();
  const logs = new Map<string, string>();
  const state = { isPaused: false, isClosed: false };
  const pathOf = ({ metadata }) => `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;
  const setStatus = (pod, status: object) => cluster.call('PATCH', `${pathOf(pod)}/status`, { status });

  async function read({ metadata }, kind: 'secrets' | 'configmaps', name: string) {
    const { data } = await cluster.call('GET', `/api/v1/namespaces/${metadata.namespace}/${kind}/${name}`);
    const decode = (text: string) => (kind === 'secrets' ? Buffer.from(text, 'base64').toString() : text);
    return Object.fromEntries(Object.entries<string>(data).map(([key, text]) => [key, decode(text)]));
  }

  async function filesOf(pod, { secret, configMap, projected }): Promise<Record<string, string>> {
    if (configMap) return read(pod, 'configmaps', configMap.name);
    if (secret) {
      const data = await read(pod, 'secrets', secret.secretName);
      return secret.items ? Object.fromEntries(secret.items.map(({ key, path }) => [path, data[key]])) : data;
    }
    if (!projected) return {};
    const account = `/api/v1/namespaces/${pod.metadata.namespace}/serviceaccounts/${pod.spec.serviceAccountName}`;
    return {
      token: (await cluster.call('POST', `${account}/token`, { spec: {} })).status.token,
      'ca.crt': cluster.ca,
    };
  }

  async function variablesOf(pod, { env = [], envFrom = [] }) {
    const variables: Record<string, string> = {
      KUBERNETES_SERVICE_HOST: '127.0.0.1',
      KUBERNETES_SERVICE_PORT: String(cluster.port),
    };
    for (const { secretRef } of envFrom) Object.assign(variables, await read(pod, 'secrets', secretRef.name));
    for (const { name, value = '', valueFrom: { secretKeyRef: ref, fieldRef } = {} } of env)
      variables[name] = ref
        ? (await read(pod, 'secrets', ref.name))[ref.key]
        : fieldRef
          ? pod.metadata.name
          : value;
    return variables;
  }

  async function runContainer(pod, container) {
    const { uid, name: podName } = pod.metadata;
    const mounts = container.volumeMounts.toSorted((a, b) => b.mountPath.length - a.mountPath.length);
    const place = (text: string) =>
      text.replace(new RegExp(mounts.map(({ mountPath }) => mountPath).join('|'), 'g'), (path) =>
        join(root, uid, mounts.find(({ mountPath }) => mountPath === path).name),
      );
    for (const volume of pod.spec.volumes) {
      await mkdir(join(root, uid, volume.name), { recursive: true });
      for (const [name, text] of Object.entries(await filesOf(pod, volume)))
        await writeFile(join(root, uid, volume.name, name), place(text));
    }
    const { entrypoint, path } = images[container.image]!;
    const [program, ...args] = [...entrypoint, ...container.args.map(place)];
    const variables = Object.entries(await variablesOf(pod, container)).map(([name, text]) => [
      name,
      place(text),
    ]);
    const env = { PATH: path, HOME: join(root, uid), ...Object.fromEntries(variables) };
    const own = started.get(uid)!;
    if (own.isStopping || state.isClosed) return { exitCode: 137, reason: 'Error' };
    own.child = execa(program, args, { env, extendEnv: false, reject: false, all: true });
    own.child.all.on('data', (text) => logs.set(podName, (logs.get(podName) ?? '') + String(text)));
    const { exitCode, signal, all } = await own.child;
    const code = exitCode ?? 128 + (signal ? constants.signals[signal] : 0);
    return code === 0
      ? { exitCode: 0, reason: 'Completed' }
      : { exitCode: code, reason: 'Error', message: all?.slice(-2000) };
  }

  async function runPod(pod) {
    const {
      nodeSelector = {},
      initContainers = [],
      containers: [main],
    } = pod.spec;
    const statusOf = ({ name, image }, state: object) => [
      { name, image, imageID: '', ready: false, restartCount: 0, state },
    ];
    if (Object.entries(nodeSelector).some(([key, value]) => NODE_LABELS[key] !== value)) {
      const message = "0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector.";
      return void (await setStatus(pod, {
        conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message }],
      }));
    }
    await cluster.call('POST', `${pathOf(pod)}/binding`, {
      metadata: { name: pod.metadata.name },
      target: { name: 'node' },
    });
    if (!images[main.image]) {
      const waiting = { reason: 'ImagePullBackOff', message: `Back-off pulling image "${main.image}"` };
      return void (await setStatus(pod, { containerStatuses: statusOf(main, { waiting }) }));
    }
    for (const container of initContainers) {
      const terminated = await runContainer(pod, container);
      if (terminated.exitCode !== 0)
        return void (await setStatus(pod, {
          phase: 'Failed',
          initContainerStatuses: statusOf(container, { terminated }),
        }));
    }
    await setStatus(pod, { phase: 'Running', containerStatuses: statusOf(main, { running: {} }) });
    const terminated = await runContainer(pod, main);
    const phase = terminated.exitCode === 0 ? 'Succeeded' : 'Failed';
    await setStatus(pod, { phase, containerStatuses: statusOf(main, { terminated }) });
  }

  async function stopPod(pod) {
    const own = started.get(pod.metadata.uid)!;
    own.isStopping = true;
    own.child?.kill('SIGTERM');
    const timer = setTimeout(
      () => own.child?.kill('SIGKILL'),
      pod.metadata.deletionGracePeriodSeconds * 1000,
    );
    await own.done;
    clearTimeout(timer);
    await cluster.call('DELETE', pathOf(pod), { gracePeriodSeconds: 0 });
  }

  // A pod may be gone by the time that its status is written.
  const ignoreGone = (error: Error) => {
    if (!state.isClosed && !/NotFound|is being deleted/.test(error.message)) throw error;
  };
  const watching = (async () => {
    for (; !state.isClosed; await delay(150)) {
      for (const pod of await cluster.list('/api/v1/pods')) {
        const { uid, deletionTimestamp } = pod.metadata;
        const own = started.get(uid);
        if (!own && !state.isPaused) started.set(uid, { done: runPod(pod).catch(ignoreGone) });
        else if (own && deletionTimestamp && !own.isStopping) void stopPod(pod).catch(ignoreGone);
      }
    }
  })();
  afterFile(async () => {
    state.isClosed = true;
    await watching;
    for (const { child } of started.values()) child?.kill('SIGKILL');
    await Promise.all([...started.values()].map(({ done }) => done));
  });

  return {
    /** New pods stay pending meanwhile. */
    pause: (isPaused: boolean) => void (state.isPaused = isPaused),
    kill: (pod, signal: NodeJS.Signals = 'SIGKILL') => started.get(pod.metadata.uid)?.child?.kill(signal),
    logOf: (pod) => logs.get(pod.metadata.name) ?? '',
    logs,
  };
}
