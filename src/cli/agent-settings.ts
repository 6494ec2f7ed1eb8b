import envPaths from 'env-paths';
import { Refusal } from '../problem.ts';
import { type Flags, readSettings, type Settings } from './settings.ts';

export const AGENT_FLAGS: (keyof Settings)[] = [
  'dataDir',
  'concurrency',
  'leaseSeconds',
  'offlineSeconds',
  'runTimeout',
  'keepCacheDays',
  'isolation',
  'passEnv',
  'warmAnsible',
  'logLevel',
];

export type AgentSettings = Settings &
  (
    | { name: string; databaseUrl: string; secretKey: string }
    | { name?: string; server: string; agentToken: string; kubernetesConfig?: string }
  );

export type AgentFlags = Flags & {
  name?: string;
  server?: string;
  executor?: string;
  kubernetesConfig?: string;
};

export function readAgentSettings(
  { name, server, executor, kubernetesConfig, ...flags }: AgentFlags,
  env: NodeJS.ProcessEnv,
): AgentSettings {
  const dataDir = [
    flags.dataDir,
    env.GRAINYARD_DATA_DIR,
    envPaths('grainyard-agent', { suffix: '' }).data,
  ].find(Boolean);
  const settings = readSettings({ ...flags, dataDir }, env);
  const { databaseUrl, secretKey, agentToken } = settings;
  if (settings.concurrency === 0)
    refuse('An agent needs a --concurrency (GRAINYARD_CONCURRENCY) of at least 1.');

  const configFile = readExecutor(
    executor ?? env.GRAINYARD_EXECUTOR,
    kubernetesConfig ?? env.GRAINYARD_KUBERNETES_CONFIG,
  );
  if (server !== undefined || agentToken !== undefined || configFile !== undefined) {
    const url = [server, env.GRAINYARD_URL].find(Boolean);
    if (url === undefined)
      refuse(
        `An agent with ${configFile ? '--executor kubernetes' : 'GRAINYARD_AGENT_TOKEN'} needs --server (GRAINYARD_URL).`,
      );
    if (agentToken === undefined)
      refuse(
        'An agent with --server needs GRAINYARD_AGENT_TOKEN.',
        'An account admin gets one by adding the agent, in the portal or with POST /api/settings/agents.',
      );
    return { ...settings, name, agentToken, server: url.trim(), kubernetesConfig: configFile };
  }

  if (databaseUrl === undefined)
    refuse(
      'An agent needs --server and GRAINYARD_AGENT_TOKEN, or else DATABASE_URL with the value that the servers have.',
      'An account admin gets a token by adding the agent, in the portal or with POST /api/settings/agents.',
    );
  if (secretKey === undefined)
    refuse(
      'An agent needs GRAINYARD_SECRET_KEY, with the value that the servers have.',
      'A server that generated its key keeps it in the file secret-key in its data directory.',
    );
  if (name === undefined) refuse('An agent with DATABASE_URL needs --name.');
  if (!/^\P{C}{1,100}$/u.test(name) || name !== name.trim())
    refuse(
      `--name must be 1 to 100 printable characters with no space at either end, not ${JSON.stringify(name)}.`,
    );
  return { ...settings, name, databaseUrl, secretKey };
}

/** Gives the file with the Kubernetes executor's settings, if that is the executor. */
function readExecutor(executor = '', file = ''): string | undefined {
  if (!['', 'process', 'kubernetes'].includes(executor))
    refuse(`--executor (GRAINYARD_EXECUTOR) must be process or kubernetes, not ${JSON.stringify(executor)}.`);
  if ((executor === 'kubernetes') !== (file !== ''))
    refuse(
      '--executor kubernetes and --kubernetes-config (GRAINYARD_KUBERNETES_CONFIG) need each other.',
      'The Helm chart grainyard-agent sets both.',
    );
  return file || undefined;
}

function refuse(message: string, hint?: string): never {
  throw new Refusal('invalid', { code: 'invalid_setting', message, hint });
}
