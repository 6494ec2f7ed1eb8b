import { Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { EnvironmentListItem } from '../../client/index.ts';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { pathTo } from '../shell/paths.ts';
import { Empty } from '../ui/empty.tsx';
import { Segments } from '../ui/segments.tsx';
import { Status } from '../ui/status.tsx';
import { describeSpan, When } from '../ui/time.tsx';
import { useListState } from '../ui/use-list-state.ts';
import { BoundTo, describeCause } from './run-facts.tsx';

const STATUSES = ['In Progress', 'Success', 'Failed'] as const;
const POLL_MS = 4000;

interface Props {
  filter: { workflow_name?: string; repository_name?: string; environment_id?: string };
  /** Beside the search. */
  children?: ReactNode;
}

export function RunTable({ filter, children }: Props): ReactNode {
  const { space } = useAccess();
  const [{ status }, change] = useListState({ status: 'All' });
  const chosen = STATUSES.find((each) => each === status);
  const query = { ...filter, status: chosen && [chosen] };
  const list = usePagedList(
    ['workflow runs', space, query],
    (paging) =>
      api().GET('/api/spaces/{space}/workflow_runs', {
        params: { path: { space }, query: { ...query, ...paging } },
      }),
    POLL_MS,
  );
  return (
    <PagedTable
      list={list}
      noun="runs"
      columns={['Run', 'Status', 'Runs on', 'Trigger', 'Started']}
      filters={
        <>
          <Segments
            label="Status"
            options={['All', ...STATUSES]}
            value={chosen ?? 'All'}
            onChange={(next) => change({ status: next })}
          />
          {children}
        </>
      }
      empty={<Empty icon={Workflow} title={chosen ? 'No run has this status' : 'No runs yet'} />}
    >
      {(run) => <Row key={run.id} run={run} />}
    </PagedTable>
  );
}

function Row({ run }: { run: EnvironmentListItem }): ReactNode {
  const { space } = useAccess();
  const { definition, state, computed_status: status } = run.details;
  const { start_time: start, end_time: end } = state.execution;
  const begun = run.workflow_run?.begun_at;
  return (
    <tr>
      <th scope="row">
        <Link to={pathTo(space, 'environments', run.id)}>{definition.metadata.name}</Link>
        <p className="detail">{definition.metadata.blueprint_name}</p>
      </th>
      <td>
        <Status state={status} />
        {run.workflow_run?.waiting && <p className="detail">Waits for its environment</p>}
      </td>
      <td className="wraps">
        <BoundTo target={run.entity_metadata} />
      </td>
      <td className="wraps">{describeCause(run)}</td>
      <td>
        <When time={start} />
        {begun && end && <p className="detail">Took {describeSpan(Date.parse(end) - Date.parse(begun))}</p>}
      </td>
    </tr>
  );
}
