import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { Field, TextField } from '../ui/field.tsx';
import type { FormValues } from '../ui/form-values.ts';

type Data = Schemas['CredentialDataInput'];

interface Part {
  name: keyof Data;
  label: string;
  kind?: 'password' | 'lines' | 'json';
  optional?: true;
}

export const CREDENTIAL_TYPES: Partial<Record<string, Part[]>> = {
  ssh: [
    { name: 'username', label: 'User', optional: true },
    { name: 'private_key', label: 'Private key', kind: 'lines' },
    { name: 'passphrase', label: 'Passphrase', kind: 'password', optional: true },
  ],
  vault: [
    { name: 'password', label: 'Vault password', kind: 'password' },
    { name: 'vault_id', label: 'Vault id', optional: true },
  ],
  aws: [
    { name: 'key', label: 'Access key id' },
    { name: 'secret', label: 'Secret access key', kind: 'password' },
    { name: 'token', label: 'Session token', kind: 'password', optional: true },
    { name: 'region', label: 'Region', optional: true },
  ],
  azure: [
    { name: 'subscription_id', label: 'Subscription id' },
    { name: 'tenant_id', label: 'Tenant id' },
    { name: 'client_id', label: 'Client id' },
    { name: 'client_secret', label: 'Client secret', kind: 'password' },
  ],
  generic: [
    { name: 'env', label: 'Variables', kind: 'json', optional: true },
    { name: 'files', label: 'Files, by the variable that gets the path', kind: 'json', optional: true },
  ],
  sourceControl: [
    { name: 'token', label: 'Access token', kind: 'password' },
    { name: 'username', label: 'User', optional: true },
  ],
};

export function CredentialFields({ type }: { type: string }): ReactNode {
  return CREDENTIAL_TYPES[type]?.map(({ name, label, kind, optional }) => {
    const about = { label, note: optional && 'Optional' };
    return kind === 'lines' || kind === 'json' ? (
      <Field key={type + name} {...about}>
        {(control) => (
          <textarea
            {...control}
            name={name}
            className="mono"
            rows={3}
            spellCheck={false}
            required={!optional}
            placeholder={kind === 'json' ? '{"NAME": "value"}' : undefined}
          />
        )}
      </Field>
    ) : (
      <TextField key={type + name} {...about} name={name} type={kind} required={!optional} />
    );
  });
}

export function readCredentialData(type: string, values: FormValues): Data {
  return Object.fromEntries(
    (CREDENTIAL_TYPES[type] ?? []).map(({ name, label, kind }) => {
      const text = values[name];
      return [name, kind === 'json' && text ? readJson(label, text) : text];
    }),
  );
}

function readJson(label: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`“${label}” must be JSON, such as {"NAME": "value"}.`);
  }
}
