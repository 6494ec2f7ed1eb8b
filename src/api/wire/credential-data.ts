import { z } from 'zod';
import { Refusal } from '../../problem.ts';
import type { CredentialSecret } from '../../protocol/credentials.ts';
import { LONGEST_KUBECONFIG, parseKubeconfig } from '../../protocol/kubeconfig.ts';
import { name, text } from './fields.ts';

const word = text(10_000).trim().optional();
const variable = z.string().regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable');
const variables = z.record(variable, text(2 ** 20)).optional();

export const credentialData = z
  .object({
    type: word.describe('Ignored: cloud_type decides.'),
    username: name.optional().describe('ssh, sourceControl'),
    private_key: text(100_000).optional().describe('ssh'),
    passphrase: text(10_000).optional().describe('ssh'),
    password: text(10_000).optional().describe('vault'),
    vault_id: word.describe('vault: the label that its data was encrypted with, if any.'),
    key: word.describe('aws: the access key id. azure: the client id.'),
    secret: word.describe('aws: the secret access key. azure: the client secret.'),
    token: word.describe('aws: a session token. sourceControl: the access token.'),
    region: word.describe('aws'),
    role_arn: word.describe("aws: a role to assume, with the keys or else with the agent's identity."),
    external_id: word.describe("aws: what the role's trust policy asks for, if anything."),
    tenant_id: word.describe('azure'),
    subscription_id: word.describe('azure; cloud_identifier when left out.'),
    client_id: word.describe('azure; the same as key.'),
    client_secret: word.describe('azure; the same as secret.'),
    kubeconfig: text(LONGEST_KUBECONFIG).optional().describe('kubernetes: the text of the file.'),
    env: variables.describe('generic: variables to set.'),
    files: variables.describe('generic: the contents of files, by the variable that gets the path.'),
  })
  .meta({ id: 'CredentialData' });

type Data = z.infer<typeof credentialData>;

const { username, private_key, passphrase, password, kubeconfig } = credentialData.shape;
const [optionalWord, entries] = [word.nullable(), z.record(variable, text(2 ** 20).nullable())];

export const credentialDataPatch = z
  .object({
    ...{ private_key, password, kubeconfig, key: optionalWord, secret: optionalWord },
    ...{ role_arn: optionalWord, external_id: optionalWord },
    ...{ tenant_id: word, subscription_id: word, client_id: word, client_secret: word },
    ...{ username: username.nullable(), passphrase: passphrase.nullable() },
    ...{ vault_id: optionalWord, token: optionalWord, region: optionalWord, env: entries, files: entries },
  })
  .partial()
  .meta({ id: 'CredentialDataPatch', description: 'Null removes a field, or one entry of env or files.' });

export const credentialDetails = z
  .object({
    ...{ username: z.string(), vault_id: z.string(), region: z.string() },
    ...{ role_arn: z.string(), external_id: z.string() },
    key: z.string().describe('aws: the access key id.'),
    ...{ tenant_id: z.string(), subscription_id: z.string(), client_id: z.string() },
    has_passphrase: z.boolean().describe('ssh'),
    has_token: z.boolean().describe('aws: it has a session token.'),
    env_names: z.array(z.string()),
    file_names: z.array(z.string()),
  })
  .partial()
  .meta({ id: 'CredentialDetails', description: 'The parts of a credential that are not secret.' });

export function presentDetails(secret: CredentialSecret): z.infer<typeof credentialDetails> {
  const { username, vault_id, region, key, tenant_id, subscription_id, client_id } = dataOf(secret);
  return {
    ...{ username, vault_id, region, key, tenant_id, subscription_id, client_id },
    ...(secret.type === 'ssh' && { has_passphrase: Boolean(secret.passphrase) }),
    ...(secret.type === 'aws' && {
      has_token: Boolean(secret.sessionToken),
      role_arn: secret.roleArn,
      external_id: secret.externalId,
    }),
    ...(secret.type === 'generic' && {
      env_names: Object.keys(secret.env),
      file_names: Object.keys(secret.files),
    }),
  };
}

/** The secret with the given fields and entries changed, and the rest as it was. */
export function patchSecret(
  secret: CredentialSecret,
  patch: z.infer<typeof credentialDataPatch>,
): CredentialSecret {
  const stored = dataOf(secret);
  const [foreign] = Object.keys(patch).filter((field) => !(field in stored));
  if (foreign !== undefined)
    throw invalid(
      foreign,
      `A credential of type ${secret.type} has no ${foreign}.`,
      `Its fields: ${Object.keys(stored).join(', ')}.`,
    );
  const merge = <T extends object>(before: T | undefined, changes: object | undefined): T =>
    Object.fromEntries(Object.entries({ ...before, ...changes }).filter(([, value]) => value !== null)) as T;
  const data = {
    ...merge(
      stored,
      Object.fromEntries(Object.entries(patch).map(([field, value]) => [field, value === '' ? null : value])),
    ),
    env: merge(stored.env, patch.env),
    files: merge(stored.files, patch.files),
  };
  return readSecret(secret.type, data);
}

/** The reverse of `readSecret`. It has a key for each field of the type. */
function dataOf(secret: CredentialSecret): Data {
  switch (secret.type) {
    case 'ssh':
      return { username: secret.username, private_key: secret.privateKey, passphrase: secret.passphrase };
    case 'vault':
      return { password: secret.password, vault_id: secret.vaultId };
    case 'aws':
      return {
        key: secret.accessKeyId,
        secret: secret.secretAccessKey,
        token: secret.sessionToken,
        region: secret.region,
        role_arn: secret.roleArn,
        external_id: secret.externalId,
      };
    case 'azure':
      return {
        tenant_id: secret.tenantId,
        subscription_id: secret.subscriptionId,
        client_id: secret.clientId,
        client_secret: secret.clientSecret,
      };
    case 'kubernetes':
      return { kubeconfig: secret.kubeconfig };
    case 'generic':
      return { env: secret.env, files: secret.files };
    case 'sourceControl':
      return { token: secret.token, username: secret.username };
  }
}

const FIELDS_BY_TYPE: Record<string, string> = {
  ssh: 'private_key, and optionally username and passphrase',
  aws: 'key (the access key id) and secret (the secret access key), or role_arn, or all three, and optionally token, external_id and region',
  azure: 'tenant_id, subscription_id, client_id and client_secret',
  kubernetes: 'kubeconfig, which is the text of the file',
  vault: 'password, and optionally vault_id',
  sourcecontrol: 'token, and optionally username',
};

export function readSecret(type: string, data: Data, identifier?: string): CredentialSecret {
  const need = (field: keyof typeof data, value: string | undefined): string => {
    if (value) return value;
    throw invalid(
      field,
      `A credential of type ${type} needs credential_data.${field}.`,
      `Its fields are ${String(FIELDS_BY_TYPE[type.toLowerCase()])}.`,
    );
  };
  switch (type.toLowerCase()) {
    case 'ssh':
      return {
        type: 'ssh',
        username: data.username,
        privateKey: checkKeyForm(need('private_key', data.private_key)),
        passphrase: data.passphrase,
      };
    case 'vault':
      if (/[\s@,;]/.test(data.vault_id ?? ''))
        throw invalid('vault_id', 'credential_data.vault_id must hold no space, "@", "," or ";".');
      return { type: 'vault', password: need('password', data.password?.trim()), vaultId: data.vault_id };
    case 'aws':
      checkRole(data);
      return {
        type: 'aws',
        ...([!data.role_arn, data.key, data.secret, data.token].some(Boolean) && {
          accessKeyId: need('key', data.key),
          secretAccessKey: need('secret', data.secret),
        }),
        ...(data.role_arn && { roleArn: data.role_arn }),
        ...(data.external_id && { externalId: data.external_id }),
        sessionToken: data.token,
        region: data.region,
      };
    case 'azure':
      return {
        type: 'azure',
        subscriptionId: need('subscription_id', data.subscription_id ?? identifier),
        tenantId: need('tenant_id', data.tenant_id),
        clientId: need('client_id', data.client_id ?? data.key),
        clientSecret: need('client_secret', data.client_secret ?? data.secret),
      };
    case 'kubernetes': {
      const text = need('kubeconfig', data.kubeconfig);
      parseKubeconfig(text, 'credential_data.kubeconfig', 'credential_data.kubeconfig');
      return { type: 'kubernetes', kubeconfig: text };
    }
    case 'generic':
      if (
        Object.values({ ...data.env })
          .concat(Object.values({ ...data.files }))
          .every((value) => value === '')
      )
        throw invalid(
          'env',
          'A credential of type generic needs a value in credential_data.env or credential_data.files.',
        );
      return { type: 'generic', env: data.env ?? {}, files: data.files ?? {} };
    case 'sourcecontrol':
      return { type: 'sourceControl', token: need('token', data.token), username: data.username };
    default:
      throw new Refusal('invalid', {
        code: 'unsupported_credential_type',
        path: 'cloud_type',
        message: `Credentials of type "${type}" are not supported.`,
        hint: 'Use ssh, vault, aws, azure, kubernetes or sourceControl, or generic to set any variables and files.',
      });
  }
}

/** With a role, each field becomes a line of an AWS profile. */
function checkRole(data: Data): void {
  if (!data.role_arn) {
    if (data.external_id)
      throw invalid('role_arn', 'credential_data.external_id needs credential_data.role_arn.');
    return;
  }
  if (!/^arn:aws[a-z-]*:iam::\d{12}:role\/\S+$/.test(data.role_arn)) {
    const hint = 'Write it as arn:aws:iam::123456789012:role/NAME.';
    throw invalid('role_arn', 'credential_data.role_arn is not the ARN of a role.', hint);
  }
  const spaced = (['key', 'secret', 'token', 'external_id'] as const).find((field) =>
    /\s/.test(data[field] ?? ''),
  );
  if (spaced) throw invalid(spaced, `credential_data.${spaced} must hold no space or line break.`);
}

function checkKeyForm(key: string): string {
  if (/-----BEGIN [A-Z ]*PRIVATE KEY-----\r?\n/.test(key)) return key;
  throw invalid(
    'private_key',
    'credential_data.private_key is not a private key in OpenSSH or PEM form.',
    'Send the whole file, line breaks included, and not the .pub file. `jq -Rs . < KEY` quotes it as JSON.',
  );
}

function invalid(field: string, message: string, hint?: string): Refusal {
  return new Refusal('invalid', {
    code: 'invalid_credential',
    path: `credential_data.${field}`,
    message,
    hint,
  });
}
