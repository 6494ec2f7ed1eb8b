import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { Refusal } from '../problem.ts';
import { inheritedEnvironment } from './workspace/environment.ts';
import { type Isolation, probeIsolation } from './workspace/isolation.ts';
import { createWarmRunners, type WarmRunners } from './workspace/warm-runners.ts';

export interface SiteSettings {
  dataDir: string;
  /** Further directories that isolated runs must not see. */
  hide?: string[];
  isolation: 'auto' | 'required' | 'off';
  leaseSeconds: number;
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
export interface Site {
  directory: string;
  /** The variables that runs inherit. */
  env: Record<string, string>;
  isolation: Isolation;
  warmRunners: WarmRunners | undefined;
  leaseSeconds: number;
  /** For a grain with no `timeout`. */
  runTimeoutSeconds: number;
}

export async function surveySite(settings: SiteSettings, log: Logger): Promise<Site> {
  const env = {
    ...inheritedEnvironment(settings.env, settings.passEnv),
    ...(settings.isolation === 'off' && ownSetUp(settings.env)),
  };
  const enabled = settings.isolation !== 'off' && (await canIsolate(env, settings.isolation, log));
  return {
    directory: join(settings.dataDir, 'agent'),
    env,
    isolation: { enabled, hide: [settings.dataDir, ...(settings.hide ?? [])] },
    warmRunners:
      settings.warm === false ? undefined : createWarmRunners(join(settings.dataDir, 'agent'), enabled),
    leaseSeconds: settings.leaseSeconds,
    runTimeoutSeconds: settings.runTimeoutSeconds,
  };
}

/** With isolation off, runs use the SSH keys and the Ansible collections of the agent's user. */
function ownSetUp({ HOME = homedir(), SSH_AUTH_SOCK }: NodeJS.ProcessEnv): Record<string, string> {
  return { GRAINYARD_SSH_HOME: HOME, ...(SSH_AUTH_SOCK !== undefined && { SSH_AUTH_SOCK }) };
}

async function canIsolate(
  env: Record<string, string>,
  setting: 'auto' | 'required',
  log: Logger,
): Promise<boolean> {
  const probe = await probeIsolation(env);
  if (probe.available) return true;
  if (setting === 'auto') {
    log.warn(`Runs are not isolated from each other or from the data directory: ${probe.reason}`);
    return false;
  }
  throw new Refusal('invalid', {
    code: 'isolation_unavailable',
    message: `GRAINYARD_ISOLATION is "required", but runs cannot be isolated here: ${probe.reason}`,
    hint: 'Allow Linux namespaces, or set it to "auto".',
  });
}
