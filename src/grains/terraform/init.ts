import { join } from 'node:path';
import { readText } from './files.ts';
import { packModules, unpackModules } from './packed-modules.ts';
import { LOCK_FILE, withProviderCache } from './provider-cache.ts';
import type { Deployment } from './record.ts';
import { type Session, StepFailure } from './session.ts';

const PROVIDER_BLOCK = /^provider "([^"]+)" \{\r?\n.*?^\}/gms;
const OUTGROWN = /locked provider (\S+) \S+ does not match configured version constraint/g;

type Installed = Pick<Deployment, 'lock' | 'modules'>;

/**
 * Installs the providers and modules of the earlier deploys, as in a working directory that was kept. Only `-upgrade`,
 * a committed lock file or a changed constraint or source moves them on.
 */
export async function init(earlier: Installed, variables: string[], session: Session): Promise<Installed> {
  const lockFile = join(session.folder, LOCK_FILE);
  const committed = (await readText(lockFile)) ?? '';
  const locked = new Map(
    [...(earlier.lock ?? '').matchAll(PROVIDER_BLOCK)].map(([block, name]) => [name, block]),
  );
  for (const [, name] of committed.matchAll(PROVIDER_BLOCK)) locked.delete(name);
  const modules = join(session.dataFolder, 'modules');
  if (earlier.modules !== undefined) await unpackModules(earlier.modules, modules, session);

  for (let isRetry = false; ; isRetry = true) {
    if (locked.size > 0 || isRetry)
      await session.writeLockFile([committed, ...locked.values(), ''].join('\n'));
    try {
      await withProviderCache(session, session.run, (cache) =>
        session.command('init', variables, { env: cache }),
      );
      break;
    } catch (error) {
      const message = error instanceof StepFailure ? error.problem.message.replace(/\s+/g, ' ') : '';
      const outgrown = [...message.matchAll(OUTGROWN)].filter(([, name]) => locked.delete(name));
      if (outgrown.length === 0) throw error;
      session.run.say("The module now asks for other providers than the deploy's, so they are chosen anew.");
    }
  }
  const isDownloaded = /"Source": ?"(?!\.\.?\/|")/.test(
    (await readText(join(modules, 'modules.json'))) ?? '',
  );
  return { lock: await readText(lockFile), modules: isDownloaded ? await packModules(modules) : undefined };
}
