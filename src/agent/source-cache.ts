import { randomUUID } from 'node:crypto';
import { mkdir, rename, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pinKey, type Source } from '../blueprint/source.ts';
import { Refusal } from '../problem.ts';
import type { RunContext } from './run-context.ts';
import type { FetchedSource } from './workspace/workspace.ts';

/** A source's archive on this agent, fetched on first use. The file's modification time says when it was last used. */
export async function fetchSource(
  { api, assignment, lease, runtime }: RunContext,
  source: Source,
): Promise<FetchedSource> {
  const tree = assignment.trees[pinKey(source)];
  if (!tree) {
    throw new Refusal('conflict', {
      code: 'environment_ended',
      message: 'The environment no longer holds its sources.',
    });
  }
  const directory = join(runtime.directory, 'trees');
  const archive = join(directory, `${tree.id}.tar.gz`);
  try {
    await utimes(archive, new Date(), new Date());
  } catch {
    // Renaming a flushed file means that no other run, and no restart, sees half an archive.
    const partial = `${archive}.${randomUUID()}`;
    await mkdir(directory, { recursive: true, mode: 0o700 });
    await lease.retry(() => writeFile(partial, api.fetchSource(tree.id), { flush: true }));
    await rename(partial, archive);
  }
  return { archive, path: tree.path ?? source.path, modifiedAt: new Date(tree.modifiedAt) };
}
