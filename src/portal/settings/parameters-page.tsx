import { SlidersHorizontal } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { AddButton } from '../records/add-button.tsx';
import { DeleteButton } from '../records/delete-button.tsx';
import { EditButton } from '../records/edit-button.tsx';
import { Checkbox } from '../records/fields.tsx';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { Empty } from '../ui/empty.tsx';
import { Field, TextField } from '../ui/field.tsx';
import type { FormValues } from '../ui/form-values.ts';
import { PageHead } from '../ui/page-head.tsx';
import { SecretBox } from '../ui/text-box.tsx';
import { SettingRow } from './setting-row.tsx';

function useRoute(): '/api/settings/parameters' | '/api/spaces/{space}/settings/parameters' {
  return useAccess().inAccount ? '/api/settings/parameters' : '/api/spaces/{space}/settings/parameters';
}

export function ParametersPage(): ReactNode {
  const { space, inAccount, isSpaceAdmin } = useAccess();
  const route = useRoute();
  const list = usePagedList(['parameters', space], (paging) =>
    api().GET(route, { params: { path: { space }, query: { ...paging, inherited: !inAccount } } }),
  );
  return (
    <>
      <PageHead
        title="Parameters"
        about={
          <>
            Values that blueprints read as <code>{'{{ .params.NAME }}'}</code>.
            {inAccount && ' Every space inherits these.'}
          </>
        }
      >
        {(inAccount || isSpaceAdmin) && (
          <AddButton
            noun="parameter"
            action={(values) =>
              api().POST(route, {
                params: { path: { space } },
                body: { ...readFields(values), name: values.name ?? '' },
              })
            }
          >
            <TextField label="Name" name="name" required />
            <Fields />
          </AddButton>
        )}
      </PageHead>
      <PagedTable
        list={list}
        noun="parameters"
        columns={['Name', 'Value', 'Description', 'Actions']}
        empty={
          <Empty icon={SlidersHorizontal} title="No parameters yet">
            <p>Keep shared settings and secrets here, out of git.</p>
          </Empty>
        }
      >
        {(item) => (
          <SettingRow
            key={`${String(item.inherited)}/${item.name}`}
            item={item}
            page="parameters"
            actions={<Actions item={item} />}
          >
            <td className="wraps">
              {item.sensitive || item.value === '' ? (
                <span className="tag">{item.sensitive ? 'secret' : 'empty'}</span>
              ) : (
                <code className="clamped message">{item.value}</code>
              )}
            </td>
          </SettingRow>
        )}
      </PagedTable>
    </>
  );
}

function Actions({ item }: { item: Schemas['Parameter'] }): ReactNode {
  const path = { space: useAccess().space, name: item.name };
  const route = `${useRoute()}/{name}` as const;
  return (
    <>
      <EditButton
        item={item}
        title={`Edit ${item.name}`}
        save={({ changed, headers }) =>
          api().PUT(route, { params: { path }, headers, body: readFields(changed) })
        }
      >
        {(opened) => <Fields parameter={opened} />}
      </EditButton>
      <DeleteButton
        name={item.name}
        dependents={() => api().GET(`${route}/dependents`, { params: { path } })}
        remove={(force) => api().DELETE(route, { params: { path, query: { force } } })}
      />
    </>
  );
}

function Fields({ parameter }: { parameter?: Schemas['Parameter'] }): ReactNode {
  return (
    <>
      <Field
        label="Value"
        name="value"
        hint={parameter?.sensitive && 'Leave it empty to keep the secret as it is.'}
      >
        {(control) =>
          parameter?.sensitive ? (
            <SecretBox {...control} label="the secret" />
          ) : (
            <textarea
              {...control}
              className="mono"
              rows={2}
              spellCheck={false}
              autoComplete="off"
              defaultValue={parameter?.value ?? ''}
            />
          )
        }
      </Field>
      <TextField
        label="Description"
        note="Optional"
        name="description"
        defaultValue={parameter?.description ?? ''}
      />
      <Checkbox name="sensitive" initial={parameter?.sensitive}>
        Secret: never shown again, and masked in logs
      </Checkbox>
    </>
  );
}

function readFields({ value, description, sensitive }: FormValues): Schemas['ParameterChangesInput'] {
  return { value, description, sensitive: sensitive === undefined ? undefined : sensitive === 'on' };
}
