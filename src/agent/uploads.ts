import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Assignment, RunApi } from '../protocol/api.ts';
import type { Lease } from './lease.ts';
import { unpack } from './workspace/unpack.ts';

/** Unpacks the run's uploads, and gives the variables with their paths. Unlike sources, they are never cached. */
export async function uploadVariables(
  { api, assignment, lease }: { api: RunApi; assignment: Assignment; lease: Lease },
  scratch: string,
): Promise<Record<string, string>> {
  const variables: [string, string][] = [];
  for (const { name, id, path } of new Map(
    assignment.spec.uploads?.map((each) => [each.name, each]),
  ).values()) {
    const folder = join(scratch, `upload-${name}`);
    const archive = `${folder}.tar.gz`;
    if (id === undefined) await mkdir(folder, { mode: 0o700 });
    else {
      await lease.retry(() => writeFile(archive, api.fetchSource(id), { mode: 0o600 }));
      await unpack(archive, folder, new Date());
      await rm(archive);
    }
    variables.push([name, join(folder, path)]);
  }
  return Object.fromEntries(variables);
}
