import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Card } from '../../ui/card.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Pager } from '../../ui/pager.tsx';
import { SearchBox } from '../../ui/search-box.tsx';
import { Table } from '../../ui/table.tsx';
import { keyOf, useEnvironmentRef } from '../queries.ts';

const PAGE = 20;

interface Props<Item> {
  title: string;
  columns: string[];
  empty: string;
  read: (query: { search?: string; skip: number; take: number }) => Promise<Item[]>;
  children: (item: Item) => ReactNode;
}

/** A table of the environment's that shares its page with others, and so keeps its search out of the address. */
export function PagedCard<Item>({ title, columns, empty, read, children }: Props<Item>): ReactNode {
  const [{ search, page }, setFilter] = useState({ search: '', page: 0 });
  const query = { search: search || undefined, skip: page * PAGE, take: PAGE + 1 };
  const list = useQuery({
    queryKey: [...keyOf(useEnvironmentRef()), title, query],
    queryFn: () => read(query),
    placeholderData: keepPreviousData,
  });
  const tools = (
    <SearchBox
      label={`Search ${title.toLowerCase()}`}
      value={search}
      onChange={(text) => setFilter({ search: text, page: 0 })}
    />
  );
  return (
    <Card title={title} tools={tools}>
      <Loaded query={list}>
        {(items) => (
          <>
            {items.length > 0 ? (
              <Table label={title} columns={columns}>
                {items.slice(0, PAGE).map(children)}
              </Table>
            ) : (
              <p className="card-body muted">{search ? 'Nothing matches.' : empty}</p>
            )}
            <Pager
              page={page}
              pages={items.length === 0 && !list.isPlaceholderData ? page : undefined}
              hasMore={items.length > PAGE}
              onChange={(next) => setFilter({ search, page: next })}
            />
          </>
        )}
      </Loaded>
    </Card>
  );
}
