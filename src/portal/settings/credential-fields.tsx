import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { clearing } from '../records/edit-button.tsx';
import { Checkbox, readRows, RowsField } from '../records/fields.tsx';
import { Field, TextField } from '../ui/field.tsx';
import type { FormValues } from '../ui/form-values.ts';
import { problemAt, refusal } from '../ui/problems.ts';
import { SecretBox } from '../ui/text-box.tsx';

type Details = Schemas['CredentialDetails'];

type Part = { label: string; optional?: true } & (
  | { kind?: undefined; name: keyof Details & keyof Schemas['CredentialDataInput'] }
  | {
      kind: 'password' | 'key';
      name: keyof Schemas['CredentialDataInput'];
      about?: string;
      isSet?: 'has_passphrase' | 'has_token' | 'key';
    }
  | { kind: 'rows'; name: 'env' | 'files'; names: 'env_names' | 'file_names'; about: string }
);

export const CREDENTIAL_TYPES: Partial<Record<string, { title: string; parts: Part[] }>> = {
  ssh: {
    title: 'SSH key',
    parts: [
      { name: 'username', label: 'User', optional: true },
      {
        name: 'private_key',
        label: 'Private key',
        kind: 'key',
        about: 'Paste the whole file, not the one that ends in .pub.',
      },
      { name: 'passphrase', label: 'Passphrase', kind: 'password', optional: true, isSet: 'has_passphrase' },
    ],
  },
  vault: {
    title: 'Ansible Vault',
    parts: [
      { name: 'password', label: 'Vault password', kind: 'password' },
      { name: 'vault_id', label: 'Vault id', optional: true },
    ],
  },
  aws: {
    title: 'AWS',
    parts: [
      { name: 'key', label: 'Access key id', optional: true },
      { name: 'secret', label: 'Secret access key', kind: 'password', optional: true, isSet: 'key' },
      { name: 'token', label: 'Session token', kind: 'password', optional: true, isSet: 'has_token' },
      { name: 'role_arn', label: 'Role to assume (ARN)', optional: true },
      { name: 'external_id', label: 'External id', optional: true },
      { name: 'region', label: 'Region', optional: true },
    ],
  },
  azure: {
    title: 'Azure',
    parts: [
      { name: 'subscription_id', label: 'Subscription id' },
      { name: 'tenant_id', label: 'Tenant id' },
      { name: 'client_id', label: 'Client id' },
      { name: 'client_secret', label: 'Client secret', kind: 'password' },
    ],
  },
  kubernetes: {
    title: 'Kubernetes',
    parts: [
      {
        name: 'kubeconfig',
        label: 'Kubeconfig',
        kind: 'key',
        about: 'Paste what "kubectl config view --minify --flatten" prints.',
      },
    ],
  },
  generic: {
    title: 'Variables and files',
    parts: [
      {
        name: 'env',
        label: 'Variables',
        kind: 'rows',
        names: 'env_names',
        about: 'Each is set as an environment variable.',
      },
      {
        name: 'files',
        label: 'Files',
        kind: 'rows',
        names: 'file_names',
        about: 'Each value is written to a file, and the variable gets its path.',
      },
    ],
  },
  sourceControl: {
    title: 'Git token',
    parts: [
      { name: 'token', label: 'Access token', kind: 'password' },
      { name: 'username', label: 'User', optional: true },
    ],
  },
};

const KEEP = 'Leave it empty to keep it as it is.';

/** With `stored`, the fields are those of an edit. */
export function CredentialFields({ type, stored }: { type: string; stored?: Details }): ReactNode {
  return CREDENTIAL_TYPES[type]?.parts.map((part) => (
    <PartField key={type + part.name} part={part} stored={stored} />
  ));
}

function PartField({ part, stored }: { part: Part; stored?: Details }): ReactNode {
  const field = { label: part.label, name: nameOf(part) };
  if (part.kind === 'rows') {
    const initial = stored?.[part.names]?.map((name) => [name, '']) ?? [];
    const hint = `${part.about} ${initial.length > 0 ? 'A value that is left empty stays as it is.' : ''}`;
    return <RowsField {...field} columns={['Name', 'Value']} secretColumn="Value" {...{ initial, hint }} />;
  }
  const note = part.optional && 'Optional';
  if (part.kind === undefined)
    return <TextField {...field} note={note} required={!part.optional} defaultValue={stored?.[part.name]} />;

  const isStored = stored !== undefined && (!part.isSet || Boolean(stored[part.isSet]));
  const [hint, required] = [isStored && KEEP, !part.optional && !stored];
  if (part.kind === 'key')
    return (
      <Field {...field} hint={hint || part.about}>
        {(control) => (
          <SecretBox
            {...control}
            label={part.name === 'kubeconfig' ? 'the kubeconfig' : 'the key'}
            required={required}
          />
        )}
      </Field>
    );
  return (
    <>
      <TextField {...field} type="password" {...{ note, hint, required }} />
      {isStored && part.optional && (
        <Checkbox name={`remove.${part.name}`}>Remove the {part.label.toLowerCase()}</Checkbox>
      )}
    </>
  );
}

/** The parts that `values` has, or undefined if there are none. Null removes a part, which only an edit does. */
export function readCredentialData(type: string, values: FormValues, stored?: Details): object | undefined {
  const entries = (CREDENTIAL_TYPES[type]?.parts ?? []).flatMap((part): [string, unknown][] => {
    const text = values[nameOf(part)];
    if (!text && values[`remove.${part.name}`]) return [[part.name, null]];
    if (text === undefined || (text === '' && !stored)) return [];
    return [
      [
        part.name,
        part.kind === 'rows' ? readEntries(nameOf(part), text, stored?.[part.names]) : clearing(text),
      ],
    ];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function readEntries(path: string, text: string, storedNames: string[] = []): Record<string, string | null> {
  const given = new Map<string, string>();
  for (const [typed = '', value = ''] of readRows(text)) {
    const name = typed.trim();
    if (!/^[A-Za-z_]\w*$/.test(name))
      throw refusal(
        problemAt(path, `“${name}” is no name for a variable. Use letters, digits and "_", as in API_TOKEN.`),
      );
    if (given.has(name)) throw refusal(problemAt(path, `${name} is listed twice.`));
    if (value === '' && !storedNames.includes(name)) throw refusal(problemAt(path, `${name} needs a value.`));
    given.set(name, value);
  }
  return Object.fromEntries<string | null>([
    ...storedNames.filter((name) => !given.has(name)).map((name) => [name, null] as const),
    ...[...given].filter(([, value]) => value !== ''),
  ]);
}

function nameOf(part: Part): string {
  return `credential_data.${part.name}`;
}
