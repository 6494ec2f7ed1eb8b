import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Pager } from '../ui/pager.tsx';
import { SearchBox } from '../ui/search-box.tsx';
import { Table } from '../ui/table.tsx';
import { useListState } from '../ui/use-list-state.ts';

const PAGE = 25;

export interface Paging {
  skip: number;
  take: number;
  search?: string;
}

export interface Reply<Item> {
  data?: Item[];
  response: Response;
}

export interface Counted<Item> {
  items: Item[];
  total: number;
}

export interface List<Item> {
  query: UseQueryResult<Counted<Item>>;
  search: string;
  page: number;
  change: (changes: { search: string } | { page: number }) => void;
}

export async function counted<Item>(call: Promise<Reply<Item>>): Promise<Counted<Item>> {
  const { data = [], response } = await call;
  return { items: data, total: Number(response.headers.get('x-total-count')) };
}

/** The page that the address asks for. `key` must hold whatever else `read` depends on. */
export function usePagedList<Item>(
  key: unknown[],
  read: (paging: Paging) => Promise<Reply<Item>>,
  refetchInterval?: number,
): List<Item> {
  const [{ search, page }, change] = useListState({ search: '' });
  const paging = { skip: page * PAGE, take: PAGE, search: search || undefined };
  const query = useQuery({
    queryKey: ['page', ...key, paging],
    queryFn: () => counted(read(paging)),
    placeholderData: keepPreviousData,
    ...(refetchInterval && { refetchInterval }),
  });
  return { query, search, page, change };
}

interface Props<Item> {
  list: List<Item>;
  /** What it lists, in the plural and in lower case. */
  noun: string;
  /** Beside the search. */
  filters?: ReactNode;
  /** Shown while the list has nothing at all. */
  empty: ReactNode;
}

export function PagedList<Item>(props: Props<Item> & { children: (items: Item[]) => ReactNode }): ReactNode {
  const { list, noun, filters, empty, children } = props;
  const { query, search, page, change } = list;
  return (
    <>
      <div className="row list-tools">
        <SearchBox label={`Search ${noun}`} value={search} onChange={(text) => change({ search: text })} />
        {filters}
        <span className="muted small" role="status">
          {query.data && query.data.total > 0 && `${query.data.total.toLocaleString('en')} in all`}
        </span>
      </div>
      <Loaded query={query}>
        {({ items, total }) => (
          <>
            {items.length > 0 ? (
              children(items)
            ) : (
              <div className="card">
                {search ? <Empty icon={SearchX} title={`Nothing matches “${search}”`} /> : empty}
              </div>
            )}
            <Pager
              page={page}
              hasMore={(page + 1) * PAGE < total}
              pages={query.isPlaceholderData ? undefined : Math.ceil(total / PAGE)}
              onChange={(next) => change({ page: next })}
            />
          </>
        )}
      </Loaded>
    </>
  );
}

export function PagedTable<Item>({
  columns,
  children,
  ...list
}: Props<Item> & { columns: string[]; children: (item: Item) => ReactNode }): ReactNode {
  return (
    <PagedList {...list}>
      {(items) => (
        <div className="card">
          <Table label={`List of ${list.noun}`} columns={columns}>
            {items.map((item) => children(item))}
          </Table>
        </div>
      )}
    </PagedList>
  );
}
