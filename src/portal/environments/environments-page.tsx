import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Boxes, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { type EnvironmentStatus, unwrap } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { pathTo } from '../shell/paths.ts';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { Pager } from '../ui/pager.tsx';
import { SearchBox } from '../ui/search-box.tsx';
import { Segments } from '../ui/segments.tsx';
import { useListState } from '../ui/use-list-state.ts';
import { EnvironmentTable } from './environment-table.tsx';

const PAGE = 25;
const VIEWS = {
  Live: [
    'Launching',
    'Awaiting',
    'Active',
    'Active With Error',
    'Updating',
    'Terminating',
    'Terminating Failed',
  ],
  'Needs attention': ['Awaiting', 'Active With Error', 'Terminating Failed'],
  Ended: ['Ended', 'Force Ended'],
} satisfies Record<string, EnvironmentStatus[]>;
type View = keyof typeof VIEWS;

export function EnvironmentsPage(): ReactNode {
  const { space, caller, isMember } = useAccess();
  const [filter, change] = useListState({ view: 'Live', search: '', mine: '' });
  const view = Object.hasOwn(VIEWS, filter.view) ? (filter.view as View) : 'Live';
  const query = {
    status: VIEWS[view],
    name: filter.search,
    owner_email: filter.mine ? caller.email : undefined,
    'paging_info.skip': filter.page * PAGE,
    'paging_info.take': PAGE,
  };
  const list = useQuery({
    queryKey: ['environments', space, query],
    queryFn: () =>
      unwrap(api().GET('/api/spaces/{space}/environments/v2', { params: { path: { space }, query } })),
    placeholderData: keepPreviousData,
    refetchInterval: 3000,
  });
  const isNarrowed = view !== 'Live' || filter.mine !== '' || query.name !== '';
  return (
    <>
      <PageHead title="Environments" about="What has been launched in this space.">
        {isMember && (
          <Link className="button primary" to={pathTo(space, 'catalog')}>
            <Plus /> New environment
          </Link>
        )}
      </PageHead>
      <div className="row spread">
        <div className="row">
          <Segments
            label="Show"
            options={Object.keys(VIEWS) as View[]}
            value={view}
            onChange={(next) => change({ view: next })}
          />
          <label className="choice">
            <input
              type="checkbox"
              checked={filter.mine !== ''}
              onChange={({ target }) => change({ mine: target.checked ? 'yes' : '' })}
            />{' '}
            Only mine
          </label>
        </div>
        <SearchBox label="Search by name" value={filter.search} onChange={(search) => change({ search })} />
      </div>
      <Loaded query={list}>
        {({ environment_list: environments, paging_info: paging }) => (
          <div className="card">
            {environments.length > 0 ? (
              <EnvironmentTable environments={environments} />
            ) : (
              <Empty icon={Boxes} title={isNarrowed ? 'No environment matches' : 'Nothing is live'}>
                <p>
                  {isNarrowed
                    ? 'Try another view or name.'
                    : isMember
                      ? 'Launch a blueprint from the catalog, and it shows here.'
                      : "What the space's members launch shows here."}
                </p>
              </Empty>
            )}
            <Pager
              page={filter.page}
              pages={list.isPlaceholderData ? undefined : paging.total_pages}
              hasMore={filter.page + 1 < paging.total_pages}
              onChange={(page) => change({ page })}
            />
          </div>
        )}
      </Loaded>
    </>
  );
}
