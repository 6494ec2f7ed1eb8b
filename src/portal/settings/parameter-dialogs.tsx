import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Field, TextField } from '../ui/field.tsx';
import type { FormValues } from '../ui/form-values.ts';
import type { Level } from './use-level.tsx';

export function AddParameter({ level: { space, inAccount } }: { level: Level }): ReactNode {
  function add(values: FormValues): Promise<unknown> {
    const body = { ...readFields(values), name: values.name ?? '' };
    return inAccount
      ? api().POST('/api/settings/parameters', { body })
      : api().POST('/api/spaces/{space}/settings/parameters', { params: { path: { space } }, body });
  }
  return (
    <DialogButton
      label="Add parameter"
      verb="Add"
      title="Add a parameter"
      icon={Plus}
      look="primary"
      action={add}
    >
      <TextField label="Name" name="name" required />
      <Fields />
    </DialogButton>
  );
}

export function ChangeParameter({
  level,
  parameter,
}: {
  level: Level;
  parameter: Schemas['Parameter'];
}): ReactNode {
  const params = { path: { space: level.space, name: parameter.name } };
  const url = level.inAccount
    ? '/api/settings/parameters/{name}'
    : '/api/spaces/{space}/settings/parameters/{name}';
  return (
    <>
      <DialogButton
        label="Edit"
        verb="Save"
        look="quiet"
        title={`Edit ${parameter.name}`}
        action={(values) => api().PUT(url, { params, body: readFields(values) })}
      >
        <Fields parameter={parameter} />
      </DialogButton>
      <DialogButton
        verb="Delete"
        look="quiet"
        destroys
        title={`Delete ${parameter.name}?`}
        action={() => api().DELETE(url, { params })}
      >
        <p>Blueprints that read it can no longer be launched.</p>
      </DialogButton>
    </>
  );
}

function Fields({ parameter }: { parameter?: Schemas['Parameter'] }): ReactNode {
  return (
    <>
      <Field label="Value" hint={parameter?.sensitive && 'Leave it empty to keep the secret as it is.'}>
        {(control) => (
          <textarea
            {...control}
            name="value"
            className="mono"
            rows={2}
            spellCheck={false}
            defaultValue={parameter?.value ?? ''}
          />
        )}
      </Field>
      <TextField
        label="Description"
        note="Optional"
        name="description"
        defaultValue={parameter?.description ?? ''}
      />
      <label className="row tight">
        <input type="checkbox" name="sensitive" defaultChecked={parameter?.sensitive} /> Secret: never shown
        again, and masked in logs
      </label>
    </>
  );
}

function readFields({ value, description, sensitive }: FormValues): Schemas['ParameterChangesInput'] {
  return { value, description, sensitive: sensitive === 'on' };
}
