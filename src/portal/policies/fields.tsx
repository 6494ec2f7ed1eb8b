import { type ReactNode, useState } from 'react';
import type { Schemas } from '../../client/index.ts';
import {
  Checkbox,
  ChoicesField,
  readChoices,
  readItems,
  RowsField,
  SelectField,
} from '../records/fields.tsx';
import { useAccess } from '../session/access.ts';
import { Field, TextField } from '../ui/field.tsx';
import type { FormValues } from '../ui/form-values.ts';
import { problemAt, refusal } from '../ui/problems.ts';

export type Policy = Schemas['RegoPolicy'];

/** Where the Rego file is. */
export function FileFields({ policy }: { policy?: Policy }): ReactNode {
  const spaces = useAccess().caller.space_roles.map(({ space_name }) => [space_name, space_name] as const);
  return (
    <>
      <SelectField
        label="Space of the repository"
        name="space_name"
        options={Object.fromEntries(spaces)}
        initial={policy?.space_name ?? undefined}
      />
      <TextField label="Repository" name="repository_name" required defaultValue={policy?.repository_name} />
      <TextField
        label="Path"
        name="path"
        required
        placeholder="policies/duration.rego"
        defaultValue={policy?.path}
      />
      <TextField
        label="Commit"
        note="Optional"
        name="commit"
        hint="Without one, it is the newest on the repository's branch."
      />
    </>
  );
}

export function readFile({
  space_name = '',
  repository_name = '',
  path = '',
  commit = '',
}: FormValues): Pick<Schemas['NewRegoPolicyInput'], 'space_name' | 'repository_name' | 'path' | 'commit'> {
  return { space_name, repository_name, path, commit: commit || undefined };
}

export function DataField({ policy }: { policy?: Policy }): ReactNode {
  return (
    <Field label="Data" name="data" hint="A JSON object, whose keys the file reads as data.KEY.">
      {(control) => (
        <textarea
          {...control}
          className="mono"
          rows={4}
          spellCheck={false}
          defaultValue={JSON.stringify(policy?.data ?? {}, null, 2)}
        />
      )}
    </Field>
  );
}

export function readData(text: string | undefined): Policy['data'] | undefined {
  try {
    return text === undefined ? undefined : (JSON.parse(text.trim() || '{}') as Policy['data']);
  } catch {
    throw refusal(problemAt('data', 'This is not JSON. Write an object, such as {"max_minutes": 480}.'));
  }
}

export function SettingsFields({ policy }: { policy?: Policy }): ReactNode {
  const spaces = useAccess().caller.space_roles;
  const [isForAll, setIsForAll] = useState(!policy?.spaces);
  const rowsOf = (items: string[] = []): string[][] => items.map((item) => [item]);
  return (
    <>
      <DataField policy={policy} />
      <label className="check">
        <input
          type="checkbox"
          name="all_spaces"
          checked={isForAll}
          onChange={({ target }) => setIsForAll(target.checked)}
        />
        It binds every space, also those that are added later
      </label>
      {!isForAll && (
        <ChoicesField
          label="Spaces that it binds"
          name="spaces"
          options={spaces.map(({ space_name }) => [space_name, space_name])}
          initial={policy?.spaces ?? []}
        />
      )}
      <RowsField
        label="Approvers"
        name="approver_users"
        columns={['Email']}
        initial={rowsOf(policy?.approver_users)}
        hint="Who decides when it answers Manual. With no user and no group, the space's admins do."
      />
      <RowsField
        label="Approving groups"
        name="approver_groups"
        columns={['Group']}
        initial={rowsOf(policy?.approver_groups)}
      />
      <Checkbox name="forbid_self_approval" initial={policy?.forbid_self_approval}>
        Nobody may approve their own request
      </Checkbox>
      <Checkbox name="is_enabled" initial={policy?.is_enabled ?? true}>
        Enabled
      </Checkbox>
    </>
  );
}

/** A field that `values` lacks is left out. */
export function readSettings(values: FormValues): Schemas['RegoPolicyPatchInput'] {
  const ifGiven = <Value,>(name: string, read: (text: string) => Value): Value | undefined =>
    values[name] === undefined ? undefined : read(values[name]);
  return {
    data: readData(values.data),
    spaces: values.all_spaces === 'on' ? null : ifGiven('spaces', readChoices),
    approver_users: ifGiven('approver_users', readItems),
    approver_groups: ifGiven('approver_groups', readItems),
    forbid_self_approval: ifGiven('forbid_self_approval', Boolean),
    is_enabled: ifGiven('is_enabled', Boolean),
  };
}
