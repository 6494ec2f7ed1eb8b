import { Tag } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { AddButton } from '../records/add-button.tsx';
import { EditButton } from '../records/edit-button.tsx';
import { Checkbox, SelectField } from '../records/fields.tsx';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Empty } from '../ui/empty.tsx';
import { TextField } from '../ui/field.tsx';
import type { FormValues } from '../ui/form-values.ts';
import { PageHead } from '../ui/page-head.tsx';
import { COLORS, LabelChip } from './labels.tsx';

type NewLabel = Schemas['NewCatalogLabelInput'];

const LABELS = '/api/spaces/{space}/labels';

export function LabelsPage(): ReactNode {
  const path = { space: useAccess().space };
  const list = usePagedList(['labels', path], (query) => api().GET(LABELS, { params: { path, query } }));
  return (
    <>
      <PageHead
        title="Labels"
        about="Labels group the catalog's blueprints. Put them on a blueprint under Blueprints."
      >
        <AddButton
          noun="label"
          action={(values) => api().POST(LABELS, { params: { path }, body: readLabel(values) })}
        >
          <Fields />
        </AddButton>
      </PageHead>
      <PagedTable
        list={list}
        noun="labels"
        columns={['Name', 'Quick filter', 'Actions']}
        empty={<Empty icon={Tag} title="No labels yet" />}
      >
        {(label) => (
          <tr key={label.name}>
            <th scope="row">
              <LabelChip label={label} />
            </th>
            <td className="muted">{label.quick_filter ? 'Yes' : 'No'}</td>
            <td className="actions">
              <EditButton
                item={label}
                title={`Edit ${label.name}`}
                save={({ opened, values }) =>
                  api().PUT(`${LABELS}/update`, {
                    params: { path },
                    body: { ...readLabel(values), original_name: opened.name },
                  })
                }
              >
                {(opened) => <Fields label={opened} />}
              </EditButton>
              <DialogButton
                verb="Delete"
                look="borderless"
                destroys
                title={`Delete ${label.name}?`}
                action={() => api().DELETE(LABELS, { params: { path, query: { name: label.name } } })}
              >
                <p>It is taken off its blueprints.</p>
              </DialogButton>
            </td>
          </tr>
        )}
      </PagedTable>
    </>
  );
}

function Fields({ label }: { label?: Schemas['CatalogLabel'] }): ReactNode {
  const options = Object.fromEntries(Object.entries(COLORS).map(([color, { words }]) => [color, words]));
  return (
    <>
      <TextField label="Name" name="name" required defaultValue={label?.name} />
      <SelectField label="Colour" name="color" options={options} initial={label?.color} />
      <Checkbox name="quick_filter" initial={label?.quick_filter}>
        Offer it as a filter in the catalog
      </Checkbox>
    </>
  );
}

function readLabel({ name = '', color, quick_filter }: FormValues): NewLabel {
  return { name, color: color as NewLabel['color'], quick_filter: quick_filter === 'on' };
}
