import { Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Schemas } from '../../client/index.ts';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Field, TextField } from '../ui/field.tsx';
import type { FormValues } from '../ui/form-values.ts';
import { CREDENTIAL_TYPES, CredentialFields, readCredentialData } from './credential-fields.tsx';
import type { Level } from './use-level.tsx';

export function AddCredential({ level: { space, inAccount } }: { level: Level }): ReactNode {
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

export function ChangeCredential({
  level,
  credential,
}: {
  level: Level;
  credential: Schemas['Credential'];
}): ReactNode {
  const { name, cloud_type: type } = credential;
  const params = { path: { space: level.space, name } };
  const url = level.inAccount
    ? '/api/settings/credentialstore/{name}'
    : '/api/spaces/{space}/settings/credentialstore/{name}';
  return (
    <>
      <DialogButton
        verb="Replace"
        look="quiet"
        title={`Replace the secret of ${name}`}
        action={(values) =>
          api().PUT(url, { params, body: { credential_data: readCredentialData(type, values) } })
        }
      >
        <CredentialFields type={type} />
      </DialogButton>
      <DialogButton
        verb="Delete"
        look="quiet"
        destroys
        title={`Delete ${name}?`}
        action={() => api().DELETE(url, { params })}
      >
        <p>Grains and repositories that name it can no longer use it.</p>
      </DialogButton>
    </>
  );
}
