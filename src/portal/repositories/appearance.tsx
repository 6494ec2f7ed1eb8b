import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { type Schemas, unwrap } from '../../client/index.ts';
import { type Edit, EditButton } from '../records/edit-button.tsx';
import { Checkbox, ChoicesField, readChoices, SelectField } from '../records/fields.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { TextField } from '../ui/field.tsx';

type Blueprint = Schemas['Blueprint'];

/** Edits how the catalog shows a blueprint. */
export function EditAppearance({ blueprint }: { blueprint: Blueprint }): ReactNode {
  const params = { path: { space: useAccess().space } };
  const { name, repository_name } = blueprint;
  const which = { blueprint_name: name, repository_name };
  const { data: choices } = useQuery({
    queryKey: ['appearance choices', params],
    queryFn: async () => ({
      labels: await unwrap(api().GET('/api/spaces/{space}/labels', { params })),
      icons: await unwrap(api().GET('/api/spaces/{space}/blueprint_icons', { params })),
    }),
  });
  async function save({ changed }: Edit<Blueprint>): Promise<void> {
    const { display_name, labels, custom_icon_key, in_asset_library } = changed;
    if (display_name !== undefined)
      await api().PUT('/api/spaces/{space}/blueprints/display_name', {
        params,
        body: { ...which, display_name },
      });
    if (labels !== undefined)
      await api().PUT('/api/spaces/{space}/catalog/labels', {
        params,
        body: { ...which, labels: readChoices(labels) },
      });
    if (custom_icon_key !== undefined)
      await api().PUT('/api/spaces/{space}/catalog/icons', { params, body: { ...which, custom_icon_key } });
    if (in_asset_library === undefined) return;
    const url = '/api/spaces/{space}/asset-library/{name}';
    const item = { params: { path: { ...params.path, name }, query: { repository_name } } };
    await (in_asset_library ? api().POST(url, item) : api().DELETE(url, item));
  }
  if (!choices) return null;
  const icons = Object.fromEntries(choices.icons.map(({ key, file_name }) => [key, file_name]));
  return (
    <EditButton item={blueprint} label="Appearance" title={`Appearance of ${name}`} save={save}>
      {(opened) => (
        <>
          <TextField
            label="Display name"
            name="display_name"
            defaultValue={opened.display_name}
            hint="Empty it to use the name in the blueprint's file."
          />
          <SelectField
            label="Icon"
            name="custom_icon_key"
            options={{ '': "As in the blueprint's file", ...icons }}
            initial={opened.custom_icon_key ?? ''}
          />
          {choices.labels.length > 0 && (
            <ChoicesField
              label="Labels"
              name="labels"
              options={choices.labels.map((label) => [label.name, label.name])}
              initial={opened.labels.map((label) => label.name)}
            />
          )}
          <Checkbox name="in_asset_library" initial={opened.in_asset_library}>
            List it in the asset library
          </Checkbox>
        </>
      )}
    </EditButton>
  );
}
