import envPaths from 'env-paths';
import { Refusal } from '../problem.ts';
import { type Flags, readSettings, type Settings } from './settings.ts';

export const AGENT_FLAGS: (keyof Settings)[] = [
  'dataDir',
  'concurrency',
  'leaseSeconds',
  'runTimeout',
  'keepCacheDays',
  'isolation',
  'passEnv',
  'warmAnsible',
  'logLevel',
];

export interface AgentSettings extends Settings {
  name: string;
  databaseUrl: string;
  secretKey: string;
}

export function readAgentSettings(
  { name, ...flags }: Flags & { name: string },
  env: NodeJS.ProcessEnv,
): AgentSettings {
  const dataDir = [
    flags.dataDir,
    env.GRAINYARD_DATA_DIR,
    envPaths('grainyard-agent', { suffix: '' }).data,
  ].find(Boolean);
  const { databaseUrl, secretKey, ...settings } = readSettings({ ...flags, dataDir }, env);
  // The name is part of the queue's task names, which hold 128 characters.
  if (!/^\P{C}{1,100}$/u.test(name) || name !== name.trim())
    refuse(
      `--name must be 1 to 100 printable characters with no space at either end, not ${JSON.stringify(name)}.`,
    );
  if (settings.concurrency === 0)
    refuse('An agent needs a --concurrency (GRAINYARD_CONCURRENCY) of at least 1.');
  if (databaseUrl === undefined)
    refuse(
      'An agent needs DATABASE_URL, with the value that the servers have.',
      "A server's embedded Postgres serves only its built-in agent, even on the same machine. " +
        'Raise its --concurrency, or give the server and its agents one DATABASE_URL.',
    );
  if (secretKey === undefined)
    refuse(
      'An agent needs GRAINYARD_SECRET_KEY, with the value that the servers have.',
      'A server that generated its key keeps it in the file secret-key in its data directory.',
    );
  return { ...settings, name, databaseUrl, secretKey };
}

function refuse(message: string, hint?: string): never {
  throw new Refusal('invalid', { code: 'invalid_setting', message, hint });
}
