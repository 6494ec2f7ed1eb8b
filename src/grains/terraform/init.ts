import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { create, extract } from 'tar';
import { Refusal } from '../../problem.ts';
import { requireInBounds } from '../sdk/bounds.ts';
import { readText, replaceFile } from './files.ts';
import { LOCK_FILE, withProviderCache } from './provider-cache.ts';
import type { Deployment } from './record.ts';
import { type Session, StepFailure } from './session.ts';

const LARGEST_MODULES_MIB = 128;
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
      await replaceFile(lockFile, [committed, ...locked.values(), ''].join('\n'));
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

async function unpackModules(packed: string, folder: string, { run }: Session): Promise<void> {
  if (existsSync(folder)) return;
  const file = join(run.scratch, 'modules.tar.gz');
  await replaceFile(file, Buffer.from(packed, 'base64'));
  await mkdir(folder, { recursive: true });
  await requireInBounds(folder);
  await extract({ file, cwd: folder, preserveOwner: false });
}

async function packModules(folder: string): Promise<string> {
  await requireInBounds(folder);
  let bytes = 0;
  const isKept = (path: string, { size }: { size: number }): boolean =>
    !path.endsWith('/.git') && (bytes += size) <= LARGEST_MODULES_MIB * 1024 * 1024;
  const packed = await buffer(
    create({ cwd: folder, gzip: true, portable: true, noMtime: true, filter: isKept }, ['.']),
  );
  if (bytes <= LARGEST_MODULES_MIB * 1024 * 1024) return packed.toString('base64');
  throw new Refusal('too_large', {
    code: 'file_too_large',
    message: `The downloaded modules are over the limit of ${String(LARGEST_MODULES_MIB)} MiB. They are kept for teardown.`,
    hint: 'Take large modules from smaller repositories, or commit them beside the root module.',
  });
}
