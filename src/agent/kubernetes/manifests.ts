import { createHash } from 'node:crypto';
import { executedKind } from '../../grains/kinds.ts';
import { DEFAULT_GRACE_SECONDS } from '../../grains/sdk/workspace.ts';
import type { Assignment } from '../../protocol/api.ts';
import { readToken } from '../../protocol/run-token.ts';
import type { KubernetesConfig } from './config.ts';
import type { Inheritance } from './inheritance.ts';
import type { Job } from './objects.ts';
import type { PodPlacement } from './placement.ts';

export const RUN_CONTAINER = 'run';

const AGENT_LABEL = 'grainyard/agent';
const RUN = 'grainyard/run';
const CLAIM = 'grainyard/claim';
const TOKEN = 'GRAINYARD_RUN_TOKEN';
const RUNTIME_DIRECTORY = '/opt/grainyard-runtime';
const CA_DIRECTORY = '/etc/grainyard-ca';
/** For a stopped run's state and result to reach the server. */
const REPORT_SECONDS = 30;
/** Kubernetes removes a finished Job after this long if no agent has. */
const KEEP_FINISHED_SECONDS = 3600;

/** What is the same for all of an agent's Jobs. */
export interface JobSettings {
  name: string;
  server: string;
  config: KubernetesConfig;
  inheritance: Inheritance;
  leaseSeconds: number;
  offlineSeconds: number;
  runTimeoutSeconds: number;
}

export function selectorOf(settings: JobSettings): string {
  return `${AGENT_LABEL}=${identityOf(settings)}`;
}

export function claimOf({ metadata: { annotations = {} } }: Job): Record<'id' | 'claim', string> {
  return { id: annotations[RUN] ?? '', claim: annotations[CLAIM] ?? '' };
}

/** It is suspended, because its Secret can name it as owner only once it exists. */
export function describeJob(
  settings: JobSettings,
  assignment: Assignment,
  placement: PodPlacement,
): { metadata: { name: string } } {
  const { config, offlineSeconds } = settings;
  const { id, token, environmentId, grain, phase, spec } = assignment;
  const { claim } = readToken(token);
  // A run that returns to the queue is claimed again, and then gets another Job.
  const name = `grainyard-${digest(claim)}`;
  const labels = { [AGENT_LABEL]: identityOf(settings), 'grainyard/component': 'run' };
  const annotations = {
    ...{ [RUN]: id, [CLAIM]: claim, 'grainyard/environment': environmentId },
    ...{ 'grainyard/grain': grain, 'grainyard/phase': phase },
  };
  const graceSeconds = (executedKind(spec.kind).graceSeconds ?? DEFAULT_GRACE_SECONDS) + REPORT_SECONDS;
  const longest =
    config.startSeconds + (spec.timeoutSeconds ?? settings.runTimeoutSeconds) + offlineSeconds + graceSeconds;
  const job = {
    ...{ apiVersion: 'batch/v1', kind: 'Job', metadata: { name, labels, annotations } },
    spec: {
      suspend: true,
      backoffLimit: 0,
      // This leaves word in the Job of how the container ended, also when the pod is deleted at once.
      podFailurePolicy: {
        rules: [
          {
            action: 'FailJob',
            onExitCodes: { containerName: RUN_CONTAINER, operator: 'NotIn', values: [0] },
          },
        ],
      },
      // The pod keeps the run's time limit. This is for one that hangs while no agent is there.
      activeDeadlineSeconds: Math.min(Math.ceil(longest) + KEEP_FINISHED_SECONDS, 2 ** 31 - 1),
      ttlSecondsAfterFinished: KEEP_FINISHED_SECONDS,
      template: {
        metadata: {
          labels: { ...placement.podLabels, ...labels },
          annotations: {
            'cluster-autoscaler.kubernetes.io/safe-to-evict': 'false',
            'karpenter.sh/do-not-disrupt': 'true',
            ...placement.podAnnotations,
            ...annotations,
          },
        },
        spec: { ...describePod(settings, name, placement), terminationGracePeriodSeconds: graceSeconds },
      },
    },
  };
  return job;
}

export function describeSecret({ inheritance }: JobSettings, { metadata }: Job, token: string): object {
  const { name, uid, labels } = metadata;
  const files = inheritance.files.map((file) => [file.name, file.content] as const);
  return {
    ...{ apiVersion: 'v1', kind: 'Secret', immutable: true },
    metadata: { name, labels, ownerReferences: [{ apiVersion: 'batch/v1', kind: 'Job', name, uid }] },
    stringData: { ...inheritance.variables, ...Object.fromEntries(files), [TOKEN]: token },
  };
}

function describePod(settings: JobSettings, secretName: string, placement: PodPlacement): object {
  const { config, inheritance } = settings;
  const isForeign = placement.image !== config.image;
  const items = inheritance.files.map(({ name }) => ({ key: name, path: name }));
  const volumes = [
    { name: 'data', mountPath: config.dataDir, source: { emptyDir: {} } },
    ...(isForeign ? [{ name: 'runtime', mountPath: RUNTIME_DIRECTORY, source: { emptyDir: {} } }] : []),
    ...(items.length > 0
      ? [{ name: 'ca', mountPath: CA_DIRECTORY, source: { secret: { secretName, items } } }]
      : []),
  ];
  const container = {
    resources: config.resources,
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
    terminationMessagePolicy: 'FallbackToLogsOnError',
    volumeMounts: volumes.map(({ name, mountPath }) => ({ name, mountPath })),
  };
  // As arguments, so that the image's entrypoint still runs. That of an execution environment sets up its user.
  const program = isForeign ? [`${RUNTIME_DIRECTORY}/node`, `${RUNTIME_DIRECTORY}/app/dist/cli/main.js`] : [];
  const copy = {
    ...container,
    name: 'copy-runtime',
    image: config.image,
    args: ['copy-runtime', RUNTIME_DIRECTORY],
  };
  return {
    restartPolicy: 'Never',
    enableServiceLinks: false,
    serviceAccountName: placement.serviceAccount,
    nodeSelector: placement.nodeSelector,
    tolerations: placement.tolerations,
    securityContext: config.securityContext,
    imagePullSecrets: config.imagePullSecrets.map((name) => ({ name })),
    volumes: volumes.map(({ name, source }) => ({ name, ...source })),
    initContainers: isForeign ? [copy] : [],
    containers: [
      {
        ...container,
        name: RUN_CONTAINER,
        image: placement.image,
        args: [...program, 'execute-run'],
        env: describeVariables(settings, secretName),
      },
    ],
  };
}

function describeVariables(settings: JobSettings, secretName: string): object[] {
  const { variables, files } = settings.inheritance;
  const plain = Object.entries({
    GRAINYARD_URL: settings.server,
    GRAINYARD_DATA_DIR: settings.config.dataDir,
    GRAINYARD_LEASE_SECONDS: settings.leaseSeconds,
    GRAINYARD_OFFLINE_SECONDS: settings.offlineSeconds,
    GRAINYARD_RUN_TIMEOUT: `PT${String(settings.runTimeoutSeconds)}S`,
  });
  return [
    ...plain.map(([name, value]) => ({ name, value: String(value) })),
    ...files.flatMap((file) =>
      file.variables.map((name) => ({ name, value: `${CA_DIRECTORY}/${file.name}` })),
    ),
    { name: 'GRAINYARD_POD', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
    ...[TOKEN, ...Object.keys(variables)].map((key) => ({
      name: key,
      valueFrom: { secretKeyRef: { name: secretName, key } },
    })),
  ];
}

/** Agents of one name on two servers may share a namespace, and a name need not be a valid label. */
function identityOf({ server, name }: JobSettings): string {
  return digest(`${new URL(server).href.replace(/\/$/, '')} ${name}`);
}

function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 24);
}
