import { KeyRound } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Schemas } from '../../client/index.ts';
import { AddButton } from '../records/add-button.tsx';
import { AllowanceFields, describeAllowance, readAllowance } from '../records/allowance.tsx';
import { DeleteButton } from '../records/delete-button.tsx';
import { clearing, type Edit, EditButton } from '../records/edit-button.tsx';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { Empty } from '../ui/empty.tsx';
import { Field, TextField } from '../ui/field.tsx';
import type { FormValues } from '../ui/form-values.ts';
import { PageHead } from '../ui/page-head.tsx';
import { CREDENTIAL_TYPES, CredentialFields, readCredentialData } from './credential-fields.tsx';
import { SettingRow } from './setting-row.tsx';

type Credential = Schemas['Credential'];

function useRoute(): '/api/settings/credentialstore' | '/api/spaces/{space}/settings/credentialstore' {
  return useAccess().inAccount
    ? '/api/settings/credentialstore'
    : '/api/spaces/{space}/settings/credentialstore';
}

export function CredentialsPage(): ReactNode {
  const { space, inAccount, isSpaceAdmin } = useAccess();
  const route = useRoute();
  const list = usePagedList(['credentials', space], (paging) =>
    api().GET(route, { params: { path: { space }, query: { ...paging, inherited: !inAccount } } }),
  );
  return (
    <>
      <PageHead
        title="Credentials"
        about="Keys that grains and repositories use. A secret is never shown again."
      >
        {(inAccount || isSpaceAdmin) && <AddCredential />}
      </PageHead>
      <PagedTable
        list={list}
        noun="credentials"
        columns={['Name', 'Type', ...(inAccount ? ['Used by'] : []), 'Description', 'Actions']}
        empty={
          <Empty icon={KeyRound} title="No credentials yet">
            <p>
              A grain gets those that it names under <code>authentication</code>.
            </p>
          </Empty>
        }
      >
        {(item) => (
          <SettingRow
            key={`${String(item.inherited)}/${item.name}`}
            item={item}
            page="credentials"
            actions={<Actions item={item} />}
          >
            <td>{CREDENTIAL_TYPES[item.cloud_type]?.title}</td>
            {inAccount && <td className="wraps">{describeAllowance(item)}</td>}
          </SettingRow>
        )}
      </PagedTable>
    </>
  );
}

export function AddCredential(): ReactNode {
  const { space, inAccount } = useAccess();
  const route = useRoute();
  function add(values: FormValues): Promise<unknown> {
    const { name = '', cloud_type = '', description } = values;
    const credential_data = readCredentialData(cloud_type, values) ?? {};
    return api().POST(route, {
      params: { path: { space } },
      body: { name, description, cloud_type, credential_data, ...(inAccount && readAllowance(values)) },
    });
  }
  return (
    <AddButton noun="credential" action={add}>
      <NewFields />
      <CommonFields />
    </AddButton>
  );
}

function NewFields(): ReactNode {
  const [type, setType] = useState('ssh');
  return (
    <>
      <div className="pair">
        <TextField label="Name" name="name" required />
        <Field label="Type" name="cloud_type">
          {(control) => (
            <select {...control} value={type} onChange={({ target }) => setType(target.value)}>
              {Object.entries(CREDENTIAL_TYPES).map(([name, each]) => (
                <option key={name} value={name}>
                  {each?.title}
                </option>
              ))}
            </select>
          )}
        </Field>
      </div>
      <CredentialFields type={type} />
    </>
  );
}

function CommonFields({ credential }: { credential?: Credential }): ReactNode {
  return (
    <>
      <TextField
        label="Description"
        note="Optional"
        name="description"
        defaultValue={credential?.description ?? ''}
      />
      {useAccess().inAccount && <AllowanceFields initial={credential} />}
    </>
  );
}

function Actions({ item }: { item: Credential }): ReactNode {
  const path = { space: useAccess().space, name: item.name };
  const route = `${useRoute()}/{name}` as const;
  function save({ opened, values, changed, headers }: Edit<Credential>): Promise<unknown> {
    const body = {
      description: clearing(changed.description),
      credential_data: readCredentialData(opened.cloud_type, changed, opened.details),
      ...((changed.all_spaces_allowed ?? changed.allowed_space_names) !== undefined && readAllowance(values)),
    };
    return api().PATCH(route, { params: { path }, headers, body });
  }
  return (
    <>
      <EditButton item={item} title={`Edit ${item.name}`} save={save}>
        {(opened) => (
          <>
            <CredentialFields type={opened.cloud_type} stored={opened.details} />
            <CommonFields credential={opened} />
          </>
        )}
      </EditButton>
      <DeleteButton
        name={item.name}
        dependents={() => api().GET(`${route}/dependents`, { params: { path } })}
        remove={(force) => api().DELETE(route, { params: { path, query: { force } } })}
      />
    </>
  );
}
