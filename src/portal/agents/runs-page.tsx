import { Server, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { useAccess } from '../session/access.ts';
import { Empty } from '../ui/empty.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { Segments } from '../ui/segments.tsx';
import { useListState } from '../ui/use-list-state.ts';
import { readRuns, RUN_COLUMNS, RunRow } from './runs.tsx';

export function AgentRunsPage(): ReactNode {
  const { space } = useAccess();
  const [filter, change] = useListState({ status: 'queued', agent: '' });
  const status = filter.status === 'running' ? 'running' : 'queued';
  const agent = filter.agent || undefined;
  const list = usePagedList(
    ['agent runs', space, status, agent],
    (paging) => readRuns(space, { ...paging, status, agent }),
    5000,
  );
  const view = status === 'queued' ? 'waiting' : 'running';
  return (
    <>
      <PageHead title="Runs" about="What the agents are doing and have yet to do, oldest first." />
      <PagedTable
        list={list}
        noun="runs"
        columns={RUN_COLUMNS}
        filters={
          <>
            <Segments
              label="State"
              options={['waiting', 'running']}
              value={view}
              onChange={(next) => change({ status: next === 'waiting' ? 'queued' : next })}
            />
            {agent && (
              <button className="button" title="Show every agent" onClick={() => change({ agent: '' })}>
                Only {agent} <X />
              </button>
            )}
          </>
        }
        empty={<Empty icon={Server} title={`Nothing is ${view}`} />}
      >
        {(run) => <RunRow key={run.id} run={run} />}
      </PagedTable>
    </>
  );
}
