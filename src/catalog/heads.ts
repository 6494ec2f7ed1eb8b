import type { Queries } from '../db/database.ts';

/** Commits by branch, as the remote gave them when asked at a time. */
export interface Heads {
  commits: Map<string, string>;
  seenAt: Date;
}

/** For all of a repository's branches: those that are missing are gone. */
export async function replaceHeads(queries: Queries, repositoryId: number, heads: Heads): Promise<void> {
  await noteHeads(queries, repositoryId, heads);
  await queries.$executeRaw`
    DELETE FROM heads WHERE repository_id = ${repositoryId} AND seen_at < ${heads.seenAt}
      AND branch <> ALL (${[...heads.commits.keys()]}::text[])`;
}

/** A launch or an update may see a branch ahead of the last sync, and must not then seem to differ from it. */
export async function noteHead(
  queries: Queries,
  repositoryId: number,
  { branch, commit }: { branch?: string; commit: string },
  seenAt: Date,
): Promise<void> {
  if (branch !== undefined)
    await noteHeads(queries, repositoryId, { commits: new Map([[branch, commit]]), seenAt });
}

async function noteHeads(queries: Queries, repositoryId: number, { commits, seenAt }: Heads): Promise<void> {
  await queries.$executeRaw`
    INSERT INTO heads (repository_id, branch, commit, seen_at)
    SELECT r.id, seen.branch, seen.commit, ${seenAt}
    FROM (SELECT id FROM repositories WHERE id = ${repositoryId} FOR KEY SHARE) r,
      unnest(${[...commits.keys()]}::text[], ${[...commits.values()]}::text[]) AS seen (branch, commit)
    WHERE NOT EXISTS (SELECT FROM heads h WHERE (h.repository_id, h.branch, h.commit) = (r.id, seen.branch, seen.commit))
    ON CONFLICT (repository_id, branch) DO UPDATE SET commit = excluded.commit, seen_at = excluded.seen_at
    WHERE heads.seen_at <= excluded.seen_at`;
}
