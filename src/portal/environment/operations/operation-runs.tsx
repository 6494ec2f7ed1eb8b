import { type ReactNode, useState } from 'react';
import { useSearchParams } from 'react-router';
import type { Operation, Run } from '../../../client/index.ts';
import { Card } from '../../ui/card.tsx';
import { Segments } from '../../ui/segments.tsx';
import { flatten } from '../grains.ts';
import { LogView } from '../log/log-view.tsx';
import { useTabContext } from '../queries.ts';
import { RunBar } from '../runs/run-bar.tsx';
import { TaskTable } from '../runs/task-table.tsx';
import { Timeline } from '../runs/timeline.tsx';

export function OperationRuns({ operation, runs }: { operation: Operation; runs: Run[] }): ReactNode {
  const { environment } = useTabContext();
  const [search, setSearch] = useSearchParams();
  const [wanted, setTab] = useState('Log');
  const [first, setFirst] = useState<string>();
  const find = (wanted: string | null | undefined): Run | undefined => runs.find(({ id }) => id === wanted);
  // Until one is chosen, only a failure takes the place of the run that was shown first.
  const run = find(search.get('run')) ?? runs.find(({ error }) => error) ?? find(first) ?? runs.at(-1);
  if (run && first === undefined) setFirst(run.id);
  if (!run) return null;
  const select = ({ id }: Run): void => setSearch({ run: id }, { replace: true, preventScrollReset: true });
  // The kind of a grain that has since been removed or renamed is not known, so it may have tasks.
  const kind = flatten(environment.details.state.grains).find(({ path }) => path === run.grain)?.kind;
  const hasTasks = kind === undefined || kind === 'ansible';
  return (
    <>
      <Timeline runs={runs} selected={run.id} onSelect={select} />
      <Card
        title={run.grain}
        tools={
          hasTasks && <Segments label="View" options={['Log', 'Tasks']} value={wanted} onChange={setTab} />
        }
      >
        <RunBar
          {...{ environment, run }}
          runs={runs.filter(({ grain }) => grain === run.grain)}
          shownErrors={operation.errors}
          onSelect={select}
        />
        {hasTasks && wanted === 'Tasks' ? (
          <TaskTable key={run.id} run={run} />
        ) : (
          <LogView key={run.id} run={run} />
        )}
      </Card>
    </>
  );
}
