import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useAccess } from '../session/access.ts';
import { Loaded } from '../ui/loaded.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { Table } from '../ui/table.tsx';
import type { Level } from './queries.ts';

interface Props<Item> {
  title: string;
  about: ReactNode;
  /** Shown in place of a table with no rows. */
  empty: ReactNode;
  useItems: (level: Level) => UseQueryResult<Item[]>;
  /** The headings between the name and the actions. `Cells` fills these columns. */
  columns: (level: Level) => string[];
  Cells: (props: { level: Level; item: Item }) => ReactNode;
  Add: (props: { level: Level }) => ReactNode;
  Actions: (props: { level: Level; item: Item }) => ReactNode;
}

/** Lists the credentials or parameters of a space, or of the account. */
export function NamedSettingsPage<Item extends { name: string }>(props: Props<Item>): ReactNode {
  const { title, about, empty, useItems, columns, Cells, Add, Actions } = props;
  const { space, inAccount, isSpaceAdmin } = useAccess();
  const mayChange = inAccount || isSpaceAdmin;
  const level = { space, inAccount };
  const items = useItems(level);
  return (
    <>
      <PageHead title={title} about={about}>
        {mayChange && <Add level={level} />}
      </PageHead>
      <Loaded query={items}>
        {(list) => (
          <div className="card">
            {list.length === 0 ? (
              empty
            ) : (
              <Table label={title} columns={['Name', ...columns(level), 'Actions']}>
                {list.map((item) => (
                  <tr key={item.name}>
                    <th scope="row">{item.name}</th>
                    <Cells level={level} item={item} />
                    <td className="actions">{mayChange && <Actions level={level} item={item} />}</td>
                  </tr>
                ))}
              </Table>
            )}
          </div>
        )}
      </Loaded>
    </>
  );
}
