import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { GitFailure, runGit } from './git.ts';

/** Outranks a repository's own .gitattributes, so that an archive has the files of a clone, and no filter runs. */
const ATTRIBUTES = '* -export-ignore -export-subst -filter\n';

const lastTurns = new Map<string, Promise<unknown>>();

/**
 * Runs `work` alone on a bare repository that is only a cache. It is made when missing, and made anew when git
 * fails in it and it proves damaged, so `work` may run twice.
 */
export function withGitDirectory<T>(gitDir: string, work: () => Promise<T>): Promise<T> {
  return inTurn(gitDir, async () => {
    const attributes = await readFile(attributesFile(gitDir), 'utf8').catch(() => undefined);
    await (attributes === ATTRIBUTES ? removeStaleLocks(gitDir) : create(gitDir));
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof GitFailure && error.kind === 'failed') || (await isSound(gitDir))) throw error;
      await create(gitDir);
      return work();
    }
  });
}

/** A directory that is in use goes when that use ends; the caller does not wait for a slow fetch. */
export async function removeGitDirectory(gitDir: string): Promise<void> {
  const inUse = lastTurns.has(gitDir);
  const removal = inTurn(gitDir, () => rm(gitDir, { recursive: true, force: true }));
  if (!inUse) await removal;
}

function inTurn<T>(gitDir: string, work: () => Promise<T>): Promise<T> {
  const result = (lastTurns.get(gitDir) ?? Promise.resolve()).then(work).finally(() => {
    if (lastTurns.get(gitDir) === turn) lastTurns.delete(gitDir);
  });
  const turn: Promise<unknown> = result.catch(() => undefined);
  lastTurns.set(gitDir, turn);
  return result;
}

/** Written last, so that it also marks a directory as complete. */
function attributesFile(gitDir: string): string {
  return join(gitDir, 'info', 'attributes');
}

async function create(gitDir: string): Promise<void> {
  await rm(gitDir, { recursive: true, force: true });
  await mkdir(join(gitDir, 'info'), { recursive: true, mode: 0o700 });
  await runGit(['init', '--quiet', '--bare', '--template=', '--initial-branch=main'], { gitDir });
  await writeFile(attributesFile(gitDir), ATTRIBUTES, { flush: true });
}

/** Whoever has the turn is the only user, so any lock was left by a git that was killed. */
async function removeStaleLocks(gitDir: string): Promise<void> {
  const locks = (await readdir(gitDir, { recursive: true })).filter((name) => name.endsWith('.lock'));
  await Promise.all(locks.map((name) => rm(join(gitDir, name), { force: true })));
}

function isSound(gitDir: string): Promise<boolean> {
  return runGit(['fsck', '--connectivity-only', '--no-dangling'], { gitDir }).then(
    () => true,
    () => false,
  );
}
