import { existsSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { homedir, tmpdir, userInfo } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isWithin } from '../../grains/sdk/bounds.ts';
import { Refusal } from '../../problem.ts';
import { type PathRules, supervise } from './supervise.ts';

export interface Isolation {
  enabled: boolean;
  /** Set where Landlock isolates runs, for want of namespaces. */
  landlockAbi?: number | undefined;
  /** Paths that runs must not see, such as the data directory. */
  hide: string[];
}

/** The best isolation that a machine offers, with why it offers none better. */
export type IsolationSupport =
  | { mechanism: 'namespaces' }
  | { mechanism: 'landlock'; abi: number; reason: string }
  | { mechanism: 'none'; reason: string };

const TEMPORARY_FOLDERS = ['/tmp', '/var/tmp', '/dev/shm'];

const packageRoot = resolve(fileURLToPath(new URL('../../..', import.meta.url)));
// A package manager may keep our dependencies beside the package and not in it.
const dependencies = createRequire(import.meta.url)
  .resolve('zod')
  .replace(/(?<=\/node_modules)\/.*/, '');
const installation = dependencies.startsWith(`${packageRoot}/`) ? [packageRoot] : [packageRoot, dependencies];

/** Adds what holds for every run to a run's own rules. */
export function pathRules(own: PathRules): PathRules {
  const hidden = [...own.hidden, ...secretsOfUser(), join(packageRoot, '.env')]
    .filter((path) => existsSync(path))
    .map((path) => realpathSync.native(path));
  const clash = hidden.find((path) => installation.includes(path));
  if (clash !== undefined) {
    throw new Refusal('invalid', {
      code: 'isolation_failed',
      message: `${clash} cannot be hidden from runs, because Grainyard is installed there.`,
      hint: 'Set GRAINYARD_DATA_DIR to a directory of its own.',
    });
  }
  return { hidden, readOnly: [...own.readOnly, ...installation], writable: own.writable };
}

/** Landlock lets a run add nothing to a folder that holds a protected path. If /tmp is such a folder, tools need another. */
export function temporaryFolderFor({ hidden, readOnly }: PathRules): { TMPDIR?: string } {
  const usable = TEMPORARY_FOLDERS.find(
    (folder) => ![...hidden, ...readOnly].some((path) => isWithin(folder, path)),
  );
  return usable === undefined || usable === '/tmp' ? {} : { TMPDIR: usable };
}

export async function probeIsolation(env: Record<string, string>): Promise<IsolationSupport> {
  const rules = { hidden: [], readOnly: installation, writable: [] };

  async function attempt<T>(
    request: Parameters<typeof supervise>[1],
    work: (supervisor: ReturnType<typeof supervise>) => Promise<T>,
  ): Promise<T> {
    const signal = new AbortController().signal;
    const supervisor = supervise({ env, signal, write: () => Promise.resolve() }, request);
    return work(supervisor).finally(() => supervisor.finish().then(supervisor.gone));
  }

  let reason: string;
  try {
    // A kernel or container may allow namespaces and still refuse mounts in them.
    await attempt(rules, ({ overlay }) => overlay('/var/run/grainyard-probe', tmpdir()));
    return { mechanism: 'namespaces' };
  } catch (error) {
    reason = (error as Error).message;
  }
  try {
    const landlockAbi = await attempt(undefined, ({ askLandlock }) => askLandlock());
    // Asking is the least work that waits for the isolation.
    await attempt({ ...rules, landlockAbi }, ({ askLandlock }) => askLandlock());
    return { mechanism: 'landlock', abi: landlockAbi, reason };
  } catch (error) {
    return { mechanism: 'none', reason: [...new Set([reason, (error as Error).message])].join(' ') };
  }
}

/** OpenSSH goes by the user database and other tools by `HOME`. A container's user may have neither. */
function secretsOfUser(): Set<string> {
  const paths = [homedir, (): string => userInfo().homedir].flatMap((find) => {
    try {
      return ['.ssh', '.pgpass'].map((name) => join(find(), name));
    } catch {
      return [];
    }
  });
  return new Set(paths);
}
