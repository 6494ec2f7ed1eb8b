import { z } from 'zod';
import type { CredentialFields, CredentialView } from '../../access/credentials.ts';
import { Refusal } from '../../problem.ts';
import type { CredentialSecret } from '../../protocol/credentials.ts';
import { allowanceFields, name, pathName, readAllowance, shownAllowance, text } from './fields.ts';

const word = text(10_000).trim().optional();
const variables = z
  .record(z.string().regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable'), text(2 ** 20))
  .optional();

const credentialData = z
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
    tenant_id: word.describe('azure'),
    subscription_id: word.describe('azure; cloud_identifier when left out.'),
    client_id: word.describe('azure; the same as key.'),
    client_secret: word.describe('azure; the same as secret.'),
    env: variables.describe('generic: variables to set.'),
    files: variables.describe('generic: the contents of files, by the variable that gets the path.'),
  })
  .meta({ id: 'CredentialData' });

const FIELDS_BY_TYPE: Record<string, string> = {
  ssh: 'private_key, and optionally username and passphrase',
  aws: 'key (the access key id) and secret (the secret access key), and optionally token and region',
  azure: 'tenant_id, subscription_id, client_id and client_secret',
  vault: 'password, and optionally vault_id',
  sourcecontrol: 'token, and optionally username',
};

const fields = z.object({
  description: text(10_000).optional(),
  cloud_type: name.optional().describe('ssh, vault, aws, azure, generic or sourceControl.'),
  cloud_identifier: name.optional(),
  credential_data: credentialData.optional(),
  ...allowanceFields.shape,
});

export const newCredential = fields
  .required({ cloud_type: true, credential_data: true })
  .extend({ name: pathName })
  .meta({
    id: 'NewCredential',
    examples: [
      { name: 'cmdb', cloud_type: 'generic', credential_data: { env: { CMDB_TOKEN: 'an-example' } } },
    ],
  });

export const credentialChanges = fields.transform(unswap).meta({
  id: 'CredentialChanges',
  description: 'credential_data replaces the whole secret.',
  examples: [{ credential_data: { env: { CMDB_TOKEN: 'another-example' } } }],
});

export const credentialSchema = z
  .object({
    name: z.string(),
    description: z.string().nullable(),
    cloud_type: z.string(),
    cloud_identifier: z.string().nullable(),
    credential_data: z.object({ type: z.string() }).describe('The secret is never returned.'),
    ...shownAllowance,
  })
  .meta({ id: 'Credential' });

export function readCredentialFields(body: z.infer<typeof fields>): CredentialFields {
  return {
    description: body.description,
    cloudIdentifier: body.cloud_identifier,
    spaces: readAllowance(body),
  };
}

export function readSecret(
  type: string,
  data: z.infer<typeof credentialData>,
  identifier?: string,
): CredentialSecret {
  const need = (field: keyof typeof data, value: string | undefined): string => {
    if (value) return value;
    throw invalid(
      `A credential of type ${type} needs credential_data.${field}.`,
      `Its fields are ${String(FIELDS_BY_TYPE[type.toLowerCase()])}.`,
    );
  };
  switch (type.toLowerCase()) {
    case 'ssh':
      return {
        type: 'ssh',
        username: data.username,
        privateKey: checkKey(need('private_key', data.private_key)),
        passphrase: data.passphrase,
      };
    case 'vault':
      if (/[\s@,;]/.test(data.vault_id ?? ''))
        throw invalid('credential_data.vault_id must hold no space, "@", "," or ";".');
      return { type: 'vault', password: need('password', data.password?.trim()), vaultId: data.vault_id };
    case 'aws':
      return {
        type: 'aws',
        accessKeyId: need('key', data.key),
        secretAccessKey: need('secret', data.secret),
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
    case 'generic':
      if (!data.env && !data.files)
        throw invalid('A credential of type generic needs credential_data.env or credential_data.files.');
      return { type: 'generic', env: data.env ?? {}, files: data.files ?? {} };
    case 'sourcecontrol':
      return { type: 'sourceControl', token: need('token', data.token), username: data.username };
    default:
      throw new Refusal('invalid', {
        code: 'unsupported_credential_type',
        path: 'cloud_type',
        message: `Credentials of type "${type}" are not supported.`,
        hint: 'Use ssh, vault, aws, azure or sourceControl, or generic to set any variables and files.',
      });
  }
}

export function presentCredential(credential: CredentialView): z.infer<typeof credentialSchema> {
  return {
    name: credential.name,
    description: credential.description,
    cloud_type: credential.type,
    cloud_identifier: credential.cloudIdentifier,
    credential_data: { type: credential.type },
    allowed_space_names: credential.allowedSpaces,
    all_spaces_allowed: credential.allSpaces,
  };
}

/**
 * When Torque's Terraform provider changes a git credential of the account, it swaps two fields, and sends
 * all_spaces_allowed as false whatever its user wrote.
 */
function unswap(body: z.infer<typeof fields>): z.infer<typeof fields> {
  const { cloud_type: type = '', cloud_identifier: identifier } = body;
  if (identifier !== 'sourceControl' || type !== body.credential_data?.type) return body;
  return {
    ...body,
    cloud_type: identifier,
    cloud_identifier: type,
    all_spaces_allowed: !body.allowed_space_names?.length,
  };
}

function checkKey(key: string): string {
  if (/-----BEGIN [A-Z ]*PRIVATE KEY-----\r?\n/.test(key)) return key;
  throw invalid(
    'credential_data.private_key is not a private key in OpenSSH or PEM form.',
    'Send the whole file, line breaks included, and not the .pub file. `jq -Rs . < KEY` quotes it as JSON.',
  );
}

function invalid(message: string, hint?: string): Refusal {
  return new Refusal('invalid', { code: 'invalid_credential', path: 'credential_data', message, hint });
}
