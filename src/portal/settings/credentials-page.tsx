import { KeyRound, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Schemas } from '../../client/index.ts';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Empty } from '../ui/empty.tsx';
import { Field, TextField } from '../ui/field.tsx';
import type { FormValues } from '../ui/form-values.ts';
import { CREDENTIAL_TYPES, CredentialFields, readCredentialData } from './credential-fields.tsx';
import { NamedSettingsPage } from './named-settings-page.tsx';
import { type Level, useCredentials } from './queries.ts';

export function CredentialsPage(): ReactNode {
  return (
    <NamedSettingsPage
      title="Credentials"
      about="Keys that grains and repositories use. A secret is never shown again."
      empty={
        <Empty icon={KeyRound} title="No credentials yet">
          <p>
            A grain gets those that it names under <code>authentication</code>.
          </p>
        </Empty>
      }
      columns={({ inAccount }) => ['Type', 'Description', ...(inAccount ? ['Spaces'] : [])]}
      useItems={useCredentials}
      Cells={CredentialCells}
      Add={AddCredential}
      Actions={CredentialActions}
    />
  );
}

function CredentialCells({ level, item }: { level: Level; item: Schemas['Credential'] }): ReactNode {
  return (
    <>
      <td>
        <span className="tag">{item.cloud_type}</span>
      </td>
      <td className="muted wraps">{item.description}</td>
      {level.inAccount && (
        <td>{item.all_spaces_allowed ? 'All' : item.allowed_space_names.join(', ') || 'None'}</td>
      )}
    </>
  );
}

function AddCredential({ level: { space, inAccount } }: { level: Level }): ReactNode {
  const [type, setType] = useState('ssh');
  function add(values: FormValues): Promise<unknown> {
    const { name = '', description, everywhere } = values;
    const body = { name, description, cloud_type: type, credential_data: readCredentialData(type, values) };
    const allowance = everywhere
      ? { all_spaces_allowed: true }
      : { all_spaces_allowed: false, allowed_space_names: [space] };
    return inAccount
      ? api().POST('/api/settings/credentialstore', { body: { ...body, ...allowance } })
      : api().POST('/api/spaces/{space}/settings/credentialstore', { params: { path: { space } }, body });
  }
  return (
    <DialogButton
      label="Add credential"
      verb="Add"
      title="Add a credential"
      icon={Plus}
      look="primary"
      action={add}
    >
      <div className="pair">
        <TextField label="Name" name="name" required />
        <Field label="Type">
          {(control) => (
            <select {...control} value={type} onChange={({ target }) => setType(target.value)}>
              {Object.keys(CREDENTIAL_TYPES).map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          )}
        </Field>
      </div>
      <CredentialFields type={type} />
      <TextField label="Description" note="Optional" name="description" />
      {inAccount && (
        <label className="row tight">
          <input type="checkbox" name="everywhere" /> Every space may use it, not only {space}
        </label>
      )}
    </DialogButton>
  );
}

function CredentialActions({ level, item }: { level: Level; item: Schemas['Credential'] }): ReactNode {
  const { name, cloud_type: type } = item;
  const params = { path: { space: level.space, name } };
  const url = level.inAccount
    ? '/api/settings/credentialstore/{name}'
    : '/api/spaces/{space}/settings/credentialstore/{name}';
  return (
    <>
      <DialogButton
        verb="Replace"
        look="borderless"
        title={`Replace the secret of ${name}`}
        action={(values) =>
          api().PUT(url, { params, body: { credential_data: readCredentialData(type, values) } })
        }
      >
        <CredentialFields type={type} />
      </DialogButton>
      <DialogButton
        verb="Delete"
        look="borderless"
        destroys
        title={`Delete ${name}?`}
        action={() => api().DELETE(url, { params })}
      >
        <p>Grains and repositories that name it can no longer use it.</p>
      </DialogButton>
    </>
  );
}
