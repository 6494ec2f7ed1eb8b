import { Tag } from 'lucide-react';
import type { ReactNode } from 'react';
import { AddButton } from '../records/add-button.tsx';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Empty } from '../ui/empty.tsx';
import { TextField } from '../ui/field.tsx';
import { PageHead } from '../ui/page-head.tsx';

export function AccountLabelsPage(): ReactNode {
  const list = usePagedList(['account labels'], (query) =>
    api().GET('/api/environments/labels', { params: { query } }),
  );
  return (
    <>
      <PageHead title="Environment labels" about="These are suggested to whoever labels an environment.">
        <AddButton
          noun="label"
          action={({ key = '', value = '' }) =>
            api().POST('/api/environments/labels', { body: { key, value } })
          }
        >
          <TextField label="Key" name="key" required />
          <TextField label="Value" note="Optional" name="value" />
        </AddButton>
      </PageHead>
      <PagedTable
        list={list}
        noun="labels"
        columns={['Key', 'Value', 'Actions']}
        empty={<Empty icon={Tag} title="No labels yet" />}
      >
        {({ key, value }) => (
          <tr key={`${key}\n${value}`}>
            <th scope="row">{key}</th>
            <td className="wraps">{value}</td>
            <td className="actions">
              <DialogButton
                verb="Delete"
                look="borderless"
                destroys
                title={`Delete ${key}?`}
                action={() =>
                  api().DELETE('/api/environments/labels/{key}', {
                    params: { path: { key }, query: { label_value: value } },
                  })
                }
              >
                <p>Environments that have the label keep it.</p>
              </DialogButton>
            </td>
          </tr>
        )}
      </PagedTable>
    </>
  );
}
