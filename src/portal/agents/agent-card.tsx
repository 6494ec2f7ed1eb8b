import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { Clock } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Schemas } from '../../client/index.ts';
import { type Counted, counted } from '../records/paged-list.tsx';
import { useAccess } from '../session/access.ts';
import { Card } from '../ui/card.tsx';
import { count } from '../ui/count.ts';
import { Failure, Problems } from '../ui/notice.tsx';
import { Badge, Status } from '../ui/status.tsx';
import { Table } from '../ui/table.tsx';
import { When } from '../ui/time.tsx';
import { ProcessTable } from './process-table.tsx';
import { pathToRuns, readRuns, RUN_COLUMNS, RunRow } from './runs.tsx';

const FIRST_RUNS = 5;

export function AgentCard({ agent, children }: { agent: Schemas['Agent']; children?: ReactNode }): ReactNode {
  const { space } = useAccess();
  const { name, processes } = agent;
  const lists = [
    { status: 'queued', noun: 'waiting run', query: useFirstRuns(name, 'queued') },
    { status: 'running', noun: 'running run', query: useFirstRuns(name, 'running') },
  ] as const;
  const runs = lists.flatMap(({ query }) => query.data?.items ?? []);
  const waiting = lists[0].query.data?.total ?? 0;
  return (
    <Card
      title={name}
      badge={
        <>
          <Status state={agent.status} />
          {waiting > 0 && <Badge tone="warn" icon={Clock} words={count(waiting, 'waiting run')} />}
        </>
      }
      tools={
        processes.length > 0 && (
          <span className="muted small">
            Seen <When time={agent.last_keep_alive} />
          </span>
        )
      }
    >
      {children}
      <Problems tone="warn" problems={agent.errors} />
      {processes.length > 0 && <ProcessTable agent={agent} />}
      <Failure error={lists[0].query.error ?? lists[1].query.error} />
      {runs.length > 0 && (
        <Table label={`Runs of ${name}`} columns={RUN_COLUMNS}>
          {runs.map((run) => (
            <RunRow key={run.id + run.status} run={run} />
          ))}
        </Table>
      )}
      {lists.map(
        ({ status, noun, query: { data } }) =>
          data &&
          data.total > FIRST_RUNS && (
            <p key={status} className="card-body">
              <Link className="link" to={pathToRuns(space, { status, agent: name })}>
                See all {count(data.total, noun)}
              </Link>
            </p>
          ),
      )}
    </Card>
  );
}

function useFirstRuns(
  agent: string,
  status: 'queued' | 'running',
): UseQueryResult<Counted<Schemas['WaitingRun']>> {
  const { space } = useAccess();
  return useQuery({
    queryKey: ['first runs', space, agent, status],
    queryFn: () => counted(readRuns(space, { agent, status, skip: 0, take: FIRST_RUNS })),
  });
}
