import { Tags } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { AddButton } from '../records/add-button.tsx';
import { EditButton } from '../records/edit-button.tsx';
import { readItems, RowsField, SelectField } from '../records/fields.tsx';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Empty } from '../ui/empty.tsx';
import { TextField } from '../ui/field.tsx';
import type { FormValues } from '../ui/form-values.ts';
import { PageHead } from '../ui/page-head.tsx';

type Tag = Schemas['Tag'];

export const OVERRIDERS: Record<Tag['scope'], string> = {
  account: 'Nobody',
  space: 'Spaces',
  blueprint: 'Spaces and blueprints',
  environment: 'Spaces, blueprints and launches',
};

export function TagsPage(): ReactNode {
  const list = usePagedList(['tags'], (query) => api().GET('/api/settings/tags', { params: { query } }));
  return (
    <>
      <PageHead title="Tags" about="Each new environment gets these tags, and passes them to its grains.">
        <AddButton
          noun="tag"
          action={(values) => api().POST('/api/settings/tags', { body: readTag(values) })}
        >
          <Fields />
        </AddButton>
      </PageHead>
      <PagedTable
        list={list}
        noun="tags"
        columns={['Name', 'Default', 'Possible values', 'Overridden by', 'Actions']}
        empty={
          <Empty icon={Tags} title="No custom tags yet">
            <p>Environments have only the system tags, such as their id and their owner.</p>
          </Empty>
        }
      >
        {(tag) => <Row key={tag.name} tag={tag} />}
      </PagedTable>
    </>
  );
}

function Row({ tag }: { tag: Tag }): ReactNode {
  const params = { path: { name: tag.name } };
  return (
    <tr>
      <th scope="row">
        {tag.name}
        <p className="detail">{tag.description}</p>
      </th>
      <td className="wraps">{tag.value}</td>
      <td className="muted wraps">{tag.possible_values?.join(', ') ?? 'Any'}</td>
      <td className="muted">{OVERRIDERS[tag.scope]}</td>
      <td className="actions">
        <EditButton
          item={tag}
          title={`Edit ${tag.name}`}
          save={({ values, headers }) =>
            api().PUT('/api/settings/tags/{name}', { params, headers, body: readTag(values) })
          }
        >
          {(opened) => <Fields tag={opened} />}
        </EditButton>
        <DialogButton
          verb="Delete"
          look="borderless"
          destroys
          title={`Delete ${tag.name}?`}
          action={() => api().DELETE('/api/settings/tags/{name}', { params })}
        >
          <p>Its overrides are deleted with it. Live environments keep the tag.</p>
        </DialogButton>
      </td>
    </tr>
  );
}

function Fields({ tag }: { tag?: Tag }): ReactNode {
  return (
    <>
      <TextField label="Name" name="name" required defaultValue={tag?.name} />
      <TextField label="Default" note="Optional" name="value" defaultValue={tag?.value} />
      <TextField
        label="Description"
        note="Optional"
        name="description"
        defaultValue={tag?.description ?? ''}
      />
      <SelectField label="Overridden by" name="scope" options={OVERRIDERS} initial={tag?.scope} />
      <RowsField
        label="Possible values"
        name="possible_values"
        columns={['Value']}
        initial={tag?.possible_values?.map((value) => [value]) ?? []}
        hint="With none, an override may have any value."
      />
    </>
  );
}

function readTag({
  name = '',
  value,
  description,
  scope,
  possible_values,
}: FormValues): Schemas['NewTagInput'] {
  return {
    name,
    value,
    description,
    scope: scope as Tag['scope'],
    possible_values: readItems(possible_values),
  };
}
