import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { unwrap } from '../../client/index.ts';
import { EditButton } from '../records/edit-button.tsx';
import { readItems, RowsField } from '../records/fields.tsx';
import { api } from '../session/session.ts';
import { Card } from '../ui/card.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { SearchBox } from '../ui/search-box.tsx';
import { useListState } from '../ui/use-list-state.ts';

export function TargetsPage(): ReactNode {
  const query = useQuery({
    queryKey: ['targets'],
    queryFn: () => unwrap(api().GET('/api/settings/webhooks')),
  });
  const [{ search }, change] = useListState({ search: '' });
  return (
    <>
      <PageHead
        title="Allowed targets"
        about="Webhooks and input sources reach only public addresses, and the private hosts and networks that are listed here."
      >
        <SearchBox label="Search targets" value={search} onChange={(text) => change({ search: text })} />
      </PageHead>
      <Loaded query={query}>
        {(settings) => {
          const found = settings.allowed_targets.filter((target) =>
            target.toLowerCase().includes(search.toLowerCase()),
          );
          const edit = (
            <EditButton
              item={settings}
              title="Edit the allowed targets"
              save={({ values, headers }) =>
                api().PUT('/api/settings/webhooks', {
                  headers,
                  body: { allowed_targets: readItems(values.allowed_targets) },
                })
              }
            >
              {({ allowed_targets: targets }) => (
                <RowsField
                  label="Targets"
                  name="allowed_targets"
                  columns={['Target']}
                  initial={[...targets, ''].map((target) => [target])}
                  hint="A host name, an address or a range, such as chat.internal or 10.20.0.0/16."
                />
              )}
            </EditButton>
          );
          return (
            <Card title="Private hosts and networks" tools={edit}>
              <ul className="card-body row">
                {found.map((target, index) => (
                  <li key={index}>
                    <code className="tag">{target}</code>
                  </li>
                ))}
                {found.length === 0 && (
                  <li className="muted">{search ? `Nothing matches “${search}”.` : 'None yet.'}</li>
                )}
              </ul>
            </Card>
          );
        }}
      </Loaded>
    </>
  );
}
