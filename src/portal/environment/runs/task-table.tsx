import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { ListChecks } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type Run, type Schemas, unwrap } from '../../../client/index.ts';
import { api } from '../../session/session.ts';
import { count } from '../../ui/count.ts';
import { Empty } from '../../ui/empty.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Pager } from '../../ui/pager.tsx';
import { SearchBox } from '../../ui/search-box.tsx';
import { Segments } from '../../ui/segments.tsx';
import { Status } from '../../ui/status.tsx';
import { Table } from '../../ui/table.tsx';
import { describeSpan } from '../../ui/time.tsx';
import { isOpen } from '../grains.ts';
import { useEnvironmentRef } from '../queries.ts';

const PAGE = 100;
const PLACES = { control_node: 'Control node', managed_node: 'Managed node', unknown: 'Unknown' };

const VIEWS = {
  All: {},
  Failed: { status: ['failed', 'unreachable'] },
  Changed: { changed: true },
} satisfies Record<string, { status?: Schemas['Task']['status'][]; changed?: boolean }>;
type View = keyof typeof VIEWS;

export function TaskTable({ run }: { run: Run }): ReactNode {
  const path = { ...useEnvironmentRef(), run: run.id };
  const [{ view, search, page }, setFilter] = useState({ view: 'All' as View, search: '', page: 0 });
  const query = {
    ...VIEWS[view],
    search: search || undefined,
    failures_first: true,
    skip: page * PAGE,
    take: PAGE + 1,
  };
  const list = useQuery({
    queryKey: ['tasks', path, run.status, query],
    queryFn: () =>
      unwrap(
        api().GET('/api/spaces/{space}/environments/{id}/runs/{run}/tasks', { params: { path, query } }),
      ),
    placeholderData: keepPreviousData,
    refetchInterval: isOpen(run) && 2000,
  });
  const none = isOpen(run) ? 'No task has finished yet' : 'This run has no tasks';
  return (
    <>
      <div className="run-bar row spread">
        <Segments
          label="Show tasks"
          options={Object.keys(VIEWS) as View[]}
          value={view}
          onChange={(next) => setFilter({ view: next, search, page: 0 })}
        />
        <SearchBox
          label="Filter tasks"
          value={search}
          onChange={(text) => setFilter({ view, search: text, page: 0 })}
        />
      </div>
      <Loaded query={list}>
        {({ tasks, left_out }) =>
          tasks.length === 0 ? (
            <Empty icon={ListChecks} title={view !== 'All' || search ? 'No task matches' : none} />
          ) : (
            <>
              <Table label="Tasks" columns={['Task', 'Result', 'Host', 'Ran on', 'Took']}>
                {tasks.slice(0, PAGE).map((task, index) => (
                  <Row key={index} task={task} />
                ))}
              </Table>
              {left_out ? (
                <p className="card-body muted">{count(left_out, 'task')} near the end were not kept.</p>
              ) : null}
              <Pager
                page={page}
                hasMore={tasks.length > PAGE}
                onChange={(next) => setFilter({ view, search, page: next })}
              />
            </>
          )
        }
      </Loaded>
    </>
  );
}

function Row({ task }: { task: Schemas['Task'] }): ReactNode {
  return (
    <tr>
      <th scope="row">
        {task.task}
        <p className="detail">{task.action}</p>
      </th>
      <td>
        <Status plain state={task.status === 'ok' && task.changed ? 'changed' : task.status} />
      </td>
      <td>
        {task.host}
        {task.delegated_to && <p className="detail">delegated to {task.delegated_to}</p>}
      </td>
      <td>
        {task.status === 'skipped' ? '–' : PLACES[task.ran_on]}
        <p className="detail" title={task.interpreter ?? undefined}>
          {task.connection}
        </p>
      </td>
      <td className="muted">{describeSpan(task.duration_ms)}</td>
    </tr>
  );
}
