import { Plus, SlidersHorizontal } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Empty } from '../ui/empty.tsx';
import { Field, TextField } from '../ui/field.tsx';
import type { FormValues } from '../ui/form-values.ts';
import { NamedSettingsPage } from './named-settings-page.tsx';
import { type Level, useParameters } from './queries.ts';

export function ParametersPage(): ReactNode {
  return (
    <NamedSettingsPage
      title="Parameters"
      about={
        <>
          Values that blueprints read as <code>{'{{ .params.NAME }}'}</code>.
        </>
      }
      empty={
        <Empty icon={SlidersHorizontal} title="No parameters yet">
          <p>Keep shared settings and secrets here, out of git.</p>
        </Empty>
      }
      columns={() => ['Value', 'Description']}
      useItems={useParameters}
      Cells={ParameterCells}
      Add={AddParameter}
      Actions={ParameterActions}
    />
  );
}

function ParameterCells({ item }: { item: Schemas['Parameter'] }): ReactNode {
  return (
    <>
      <td className="wraps">
        {item.sensitive ? <span className="tag">secret</span> : <code>{item.value}</code>}
      </td>
      <td className="muted wraps">{item.description}</td>
    </>
  );
}

function AddParameter({ level: { space, inAccount } }: { level: Level }): ReactNode {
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

function ParameterActions({ level, item }: { level: Level; item: Schemas['Parameter'] }): ReactNode {
  const params = { path: { space: level.space, name: item.name } };
  const url = level.inAccount
    ? '/api/settings/parameters/{name}'
    : '/api/spaces/{space}/settings/parameters/{name}';
  return (
    <>
      <DialogButton
        label="Edit"
        verb="Save"
        look="borderless"
        title={`Edit ${item.name}`}
        action={(values) => api().PUT(url, { params, body: readFields(values) })}
      >
        <Fields parameter={item} />
      </DialogButton>
      <DialogButton
        verb="Delete"
        look="borderless"
        destroys
        title={`Delete ${item.name}?`}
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
