import type { Queries } from '../../db/database.ts';
import { EnvironmentStatus, RunStatus } from '../../db/generated/enums.ts';
import { hasEnded } from '../status.ts';

export type Counts = Record<'environments' | 'runs', { status: string; count: number }[]>;

export interface Queue {
  agent: string;
  depth: number;
  oldestSeconds: number;
}

/** What is open is little and read from an index. What is closed grows with the history. */
export async function countByStatus(queries: Queries, part: 'open' | 'closed'): Promise<Counts> {
  const closed = part === 'closed';
  const ofEnvironments = Object.values(EnvironmentStatus).filter((status) => hasEnded(status) === closed);
  const ofRuns = Object.values(RunStatus).filter(
    (status) => (status !== 'queued' && status !== 'running') === closed,
  );
  const environments = await queries.environment.groupBy({
    by: ['status'],
    where: { status: { in: ofEnvironments } },
    _count: true,
  });
  const runs = await queries.run.groupBy({ by: ['status'], where: { status: { in: ofRuns } }, _count: true });
  return { environments: withZeros(ofEnvironments, environments), runs: withZeros(ofRuns, runs) };
}

/** A retry's wait counts from the end of its back-off. */
export function measureQueues(queries: Queries): Promise<Queue[]> {
  return queries.$queryRaw<Queue[]>`
    SELECT agent, count(*)::int AS depth,
      greatest(extract(epoch FROM now() - min(greatest(queued_at, not_before))), 0)::float8 AS "oldestSeconds"
    FROM runs WHERE status = 'queued' GROUP BY agent`;
}

function withZeros(statuses: string[], rows: { status: string; _count: number }[]): Counts['runs'] {
  return statuses.map((status) => ({
    status,
    count: rows.find((row) => row.status === status)?._count ?? 0,
  }));
}
