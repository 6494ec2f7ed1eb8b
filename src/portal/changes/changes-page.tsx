import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { History } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { type Schemas, unwrap } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { pathTo } from '../shell/paths.ts';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { Pager } from '../ui/pager.tsx';
import { Table } from '../ui/table.tsx';
import { Moment } from '../ui/time.tsx';
import { useListState } from '../ui/use-list-state.ts';
import { type Filter, FilterForm, readFilter } from './filter-form.tsx';

const PAGE = 50;

export function ChangesPage(): ReactNode {
  const { space } = useAccess();
  const [search, setSearch] = useSearchParams();
  const [{ page }, changeList] = useListState({});
  const filter = readFilter(search);
  const query = { ...filter, skip: page * PAGE, take: PAGE + 1 };
  const list = useQuery({
    queryKey: ['changes', space, query],
    queryFn: () => unwrap(api().GET('/api/spaces/{space}/changes', { params: { path: { space }, query } })),
    placeholderData: keepPreviousData,
    refetchInterval: page === 0 && 10_000,
  });
  const isNarrowed = Object.keys(filter).length > 0 || page > 0;
  return (
    <>
      <PageHead title="Changes" about="What deploys and actions have changed on each host and resource." />
      <FilterForm filter={filter} changes={list.data?.changes ?? []} onChange={setSearch} />
      <Loaded query={list}>
        {({ changes }) => (
          <div className="card">
            {changes.length > 0 ? (
              <Table
                label="Changes"
                columns={['Time', 'Host or resource', 'Change', 'Environment', 'Asked by']}
              >
                {changes.slice(0, PAGE).map((change, index) => (
                  <Row key={index} change={change} filter={filter} />
                ))}
              </Table>
            ) : (
              <Empty icon={History} title={isNarrowed ? 'No change matches' : 'Nothing has changed yet'}>
                <p>
                  {isNarrowed
                    ? 'A host, a resource or a person must be named in full.'
                    : 'Each Ansible task that changes a host shows here, and each resource that Terraform changes.'}
                </p>
              </Empty>
            )}
            <Pager
              page={page}
              hasMore={changes.length > PAGE}
              onChange={(next) => changeList({ page: next })}
            />
          </div>
        )}
      </Loaded>
    </>
  );
}

function Row({ change, filter }: { change: Schemas['Change']; filter: Filter }): ReactNode {
  const { space } = useAccess();
  const { time, target, summary, grain, actor, environment_id, environment_name, operation_id } = change;
  const narrowTo = (more: Filter, text: string): ReactNode => (
    <Link to={`?${new URLSearchParams({ ...filter, ...more }).toString()}`} title={`Show only ${text}`}>
      {text}
    </Link>
  );
  return (
    <tr>
      <td className="muted">
        <Moment time={time} />
      </td>
      <th scope="row">{narrowTo({ target }, target)}</th>
      <td className="wraps">
        <Link className="link" to={pathTo(space, 'environments', environment_id, 'history', operation_id)}>
          {summary}
        </Link>
      </td>
      <td>
        {narrowTo({ environment_id }, environment_name)}
        <p className="detail">{grain}</p>
      </td>
      <td className="muted">{narrowTo({ actor }, actor)}</td>
    </tr>
  );
}
