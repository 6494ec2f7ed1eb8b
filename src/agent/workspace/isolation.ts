import { existsSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { homedir, tmpdir, userInfo } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Refusal } from '../../problem.ts';
import { type MountRules, supervise } from './supervise.ts';

export interface Isolation {
  enabled: boolean;
  /** Paths that runs must not see, such as the data directory. */
  hide: string[];
}

const packageRoot = resolve(fileURLToPath(new URL('../../..', import.meta.url)));
// A package manager may keep our dependencies beside the package and not in it.
const dependencies = createRequire(import.meta.url)
  .resolve('zod')
  .replace(/(?<=\/node_modules)\/.*/, '');
const installation = dependencies.startsWith(`${packageRoot}/`) ? [packageRoot] : [packageRoot, dependencies];

/** Adds what holds for every run to a run's own rules. */
export function mountRules(own: MountRules): MountRules {
  const hidden = [...own.hidden, ...sshFolders()].map((path) => resolve(path));
  const clash = hidden
    .map((path) => (existsSync(path) ? realpathSync.native(path) : path))
    .find((path) => installation.includes(path));
  if (clash !== undefined) {
    throw new Refusal('invalid', {
      code: 'isolation_failed',
      message: `${clash} cannot be hidden from runs, because Grainyard is installed there.`,
      hint: 'Set GRAINYARD_DATA_DIR to a directory of its own.',
    });
  }
  return { hidden, readOnly: [...own.readOnly, ...installation], writable: own.writable };
}

/** Tries what a run needs, since a kernel or container may allow namespaces and still refuse mounts in them. */
export async function probeIsolation(
  env: Record<string, string>,
): Promise<{ available: true } | { available: false; reason: string }> {
  const supervisor = supervise(
    { env, signal: new AbortController().signal, write: () => Promise.resolve() },
    { hidden: [], readOnly: installation, writable: [] },
  );
  try {
    await supervisor.overlay('/var/run/grainyard-probe', tmpdir());
    return { available: true };
  } catch (error) {
    return { available: false, reason: (error as Error).message };
  } finally {
    await supervisor.finish().then(supervisor.gone);
  }
}

/** OpenSSH goes by the user database and other tools by `HOME`. A container's user may have neither. */
function sshFolders(): Set<string> {
  const folders = [homedir, (): string => userInfo().homedir].flatMap((find) => {
    try {
      return [join(find(), '.ssh')];
    } catch {
      return [];
    }
  });
  return new Set(folders);
}
