import type { Queries } from '../../db/database.ts';
import { Prisma } from '../../db/generated/client.ts';

/** A commit that a live environment took from a branch of a connected repository, and where that branch is now. */
export interface Tracked {
  environmentId: string;
  /** The pin's. Null for the blueprint itself. */
  key: string | null;
  commit: string;
  latest: string;
  /** A grain deploys from it. One that an update has replaced is no longer in use. */
  inUse: boolean;
}

export type Drift = Pick<Tracked, 'commit' | 'latest'>;

/** Selects them for an environment `e`. */
export const TRACKED = Prisma.sql`
  SELECT e.id AS "environmentId", used.key, used.commit, h.commit AS latest, used.key IS NOT NULL AND EXISTS (
    SELECT FROM grains g
    WHERE g.environment_id = e.id AND used.key = ANY (g.pin_keys) AND g.kind <> 'blueprint' AND NOT g.skipped
  ) AS "inUse"
  FROM (
    SELECT key, store, branch, commit FROM pins WHERE environment_id = e.id
    UNION ALL SELECT NULL, e.repository_name, e.blueprint_branch, e.blueprint_commit) used
  JOIN repositories r ON r.space_id = e.space_id AND r.name = used.store
  JOIN heads h ON h.repository_id = r.id AND h.branch = used.branch
  WHERE e.ended_at IS NULL
  ORDER BY used.key`;

export function findTracked(queries: Queries, environmentIds: string[]): Promise<Tracked[]> {
  return queries.$queryRaw`
    SELECT tracked.* FROM environments e, LATERAL (${TRACKED}) tracked
    WHERE e.id = ANY (${environmentIds}::text[]) ORDER BY tracked.key`;
}

/** Grains count first, since an update can catch them up. The blueprint counts when none of them tracks a branch. */
export function driftOf(tracked: Tracked[], id: string): Drift | undefined {
  const own = tracked.filter(({ environmentId }) => environmentId === id);
  const used = own.filter(({ inUse }) => inUse);
  return (
    used.find(({ commit, latest }) => commit !== latest) ?? used[0] ?? own.find(({ key }) => key === null)
  );
}
