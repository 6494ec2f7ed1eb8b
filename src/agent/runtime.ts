import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Logger } from 'pino';
import type { Run } from '../grains/sdk/run.ts';
import { Refusal } from '../problem.ts';
import type { Registration } from '../protocol/messages.ts';
import type { LeaseSettings } from './lease.ts';
import { inheritedEnvironment } from './workspace/environment.ts';
import { type Isolation, type IsolationSupport, probeIsolation } from './workspace/isolation.ts';
import { createWarmRunners, type WarmRunners } from './workspace/warm-runners.ts';

export interface RuntimeSettings extends LeaseSettings {
  dataDir: string;
  /** Further paths that isolated runs must not see. */
  hide?: string[];
  isolation: 'auto' | 'required' | 'off';
  /** For a grain with no `timeout`. */
  runTimeoutSeconds: number;
  /** 0 keeps for ever. */
  keepCacheDays: number;
  passEnv: string[];
  /** Whether kinds may keep warm runners. They may unless this is false. */
  warm?: boolean;
  env: NodeJS.ProcessEnv;
}

/** Where and how this agent runs things. */
export interface AgentRuntime extends LeaseSettings {
  directory: string;
  /** The variables that runs inherit. */
  env: Record<string, string>;
  isolationMode: Registration['isolation'];
  isolation: Isolation;
  warmRunners: WarmRunners | undefined;
  serviceAccount?: Run['serviceAccount'];
  /** In a run's pod: aborts when Kubernetes tells the pod to stop. */
  evicted?: AbortSignal;
  /** For a grain with no `timeout`. */
  runTimeoutSeconds: number;
}

export async function createRuntime(settings: RuntimeSettings, log: Logger): Promise<AgentRuntime> {
  const env = {
    ...inheritedEnvironment(settings.env, settings.passEnv),
    ...(settings.isolation === 'off' && ownSetUp(settings.env)),
  };
  const support = settings.isolation === 'off' ? undefined : await findSupport(env, settings.isolation, log);
  const isolationMode = support?.mechanism ?? 'off';
  const directory = join(settings.dataDir, 'agent');
  return {
    directory,
    env,
    serviceAccount: findServiceAccount(settings.env),
    isolationMode,
    isolation: {
      enabled: isolationMode === 'namespaces' || isolationMode === 'landlock',
      landlockAbi: support?.mechanism === 'landlock' ? support.abi : undefined,
      hide: [settings.dataDir, ...(settings.hide ?? [])],
    },
    warmRunners:
      settings.warm === false ? undefined : createWarmRunners(directory, isolationMode === 'namespaces'),
    leaseSeconds: settings.leaseSeconds,
    offlineSeconds: settings.offlineSeconds,
    runTimeoutSeconds: settings.runTimeoutSeconds,
  };
}

/** Kubernetes sets these variables in every pod. */
export function findServiceAccount({
  KUBERNETES_SERVICE_HOST: host,
  KUBERNETES_SERVICE_PORT: port = '443',
}: NodeJS.ProcessEnv): Run['serviceAccount'] {
  if (!host) return undefined;
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return { server, directory: '/var/run/secrets/kubernetes.io/serviceaccount' };
}

/** With isolation off, runs use the SSH keys and the Ansible collections of the agent's user. */
function ownSetUp({ HOME = homedir(), SSH_AUTH_SOCK }: NodeJS.ProcessEnv): Record<string, string> {
  return { GRAINYARD_SSH_HOME: HOME, ...(SSH_AUTH_SOCK !== undefined && { SSH_AUTH_SOCK }) };
}

async function findSupport(
  env: Record<string, string>,
  setting: 'auto' | 'required',
  log: Logger,
): Promise<IsolationSupport> {
  const support = await probeIsolation(env);
  if (support.mechanism === 'landlock') log.info(`Landlock isolates runs. ${support.reason}`);
  if (support.mechanism !== 'none') return support;
  if (setting === 'auto') {
    log.warn(`Runs cannot be isolated, so only account admins may deploy on this agent. ${support.reason}`);
    return support;
  }
  throw new Refusal('invalid', {
    code: 'isolation_unavailable',
    message: `GRAINYARD_ISOLATION is "required", but runs cannot be isolated here: ${support.reason}`,
    hint: 'Allow Linux namespaces or Landlock, or set it to "auto".',
  });
}
