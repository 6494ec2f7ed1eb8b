import { Fragment, type ReactNode, useState } from 'react';
import type { Schemas } from '../../client/index.ts';
import { AllowanceFields, readAllowance } from '../records/allowance.tsx';
import { Checkbox, readRows, RowsField } from '../records/fields.tsx';
import { TextField } from '../ui/field.tsx';
import type { FormValues } from '../ui/form-values.ts';

type Source = Schemas['InputSource'];

const FIELDS = [
  ['path', 'Path', '/api/regions'],
  ['query', 'Query', 'active=true'],
  ['json_path', 'JSON path of the values', '$.items[*].id'],
  ['display_json_path', 'JSON path of the labels', '$.items[*].name'],
  ['filter_pattern', 'Pattern that values must match', '^eu-'],
] as const;

export function allowanceOf({ allowed_spaces: spaces }: Source): ReturnType<typeof readAllowance> {
  return { all_spaces_allowed: spaces.all_spaces, allowed_space_names: spaces.specific_spaces };
}

export function InputSourceFields({ source }: { source?: Source }): ReactNode {
  const details = source?.details;
  const stored = details?.header_names ?? [];
  const [keepsHeaders, setKeepsHeaders] = useState(stored.length > 0);
  return (
    <>
      <TextField
        label="Name"
        name="name"
        required
        hint="Blueprints give it as source-name."
        defaultValue={source?.name}
      />
      <TextField
        label="Description"
        note="Optional"
        name="description"
        defaultValue={source?.description ?? ''}
      />
      <TextField
        label="Server"
        name="url"
        path="details.url"
        required
        placeholder="https://cmdb.example.com"
        defaultValue={details?.url}
      />
      {FIELDS.map(([name, label, example]) => (
        <Fragment key={name}>
          <TextField
            {...{ label, name }}
            note="Optional"
            path={`details.${name}`}
            placeholder={example}
            defaultValue={details?.[name].value}
          />
          <Checkbox name={`${name}_overridable`} initial={details?.[name].overridable}>
            Blueprints may override <code>{name}</code>
          </Checkbox>
        </Fragment>
      ))}
      {stored.length > 0 && (
        <label className="check">
          <input
            type="checkbox"
            name="keeps_headers"
            checked={keepsHeaders}
            onChange={({ target }) => setKeepsHeaders(target.checked)}
          />
          Keep the stored headers: {stored.join(', ')}
        </label>
      )}
      {!keepsHeaders && (
        <RowsField
          label="Headers"
          name="headers"
          columns={['Name', 'Value']}
          secretColumn="Value"
          initial={[]}
          hint="Such as Authorization. Their values are encrypted, and never shown again."
        />
      )}
      <TextField
        label="Timeout in seconds"
        name="timeout_seconds"
        path="details.timeout_seconds"
        type="number"
        required
        min={1}
        max={30}
        defaultValue={details?.timeout_seconds ?? 10}
      />
      <Checkbox name="skip_tls_verification" initial={details?.skip_tls_verification}>
        Accept any TLS certificate, although an impostor could then read the headers
      </Checkbox>
      <AllowanceFields initial={source && allowanceOf(source)} />
    </>
  );
}

export function readInputSource(values: FormValues): Schemas['NewInputSourceInput'] {
  const { all_spaces_allowed, allowed_space_names } = readAllowance(values);
  const headers = readRows(values.headers).map(([name = '', value = '']) => [name.trim(), value] as const);
  const fields = FIELDS.map(
    ([name]) => [name, { value: values[name], overridable: values[`${name}_overridable`] === 'on' }] as const,
  );
  return {
    name: values.name ?? '',
    description: values.description,
    allowed_spaces: { all_spaces: all_spaces_allowed, specific_spaces: allowed_space_names },
    details: {
      type: 'http',
      url: values.url ?? '',
      headers: values.keeps_headers === 'on' ? undefined : Object.fromEntries(headers),
      timeout_seconds: Number(values.timeout_seconds),
      skip_tls_verification: values.skip_tls_verification === 'on',
      ...Object.fromEntries(fields),
    },
  };
}
