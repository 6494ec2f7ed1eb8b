import { z } from 'zod';
import type { CredentialFields, CredentialView } from '../../access/credentials.ts';
import { credentialData, credentialDataPatch, credentialDetails, presentDetails } from './credential-data.ts';
import {
  allowanceFields,
  inheritance,
  name,
  pathName,
  readAllowance,
  shownAllowance,
  text,
  version,
} from './fields.ts';

const fields = z.object({
  description: text(10_000).optional(),
  cloud_type: name.optional().describe('ssh, vault, aws, azure, kubernetes, generic or sourceControl.'),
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

export const credentialPatch = allowanceFields
  .extend({
    description: text(10_000).nullish(),
    cloud_identifier: name.nullish(),
    credential_data: credentialDataPatch.optional(),
  })
  .meta({
    id: 'CredentialPatch',
    description: 'What is left out stays as it is, and null clears a field.',
    examples: [{ credential_data: { env: { CMDB_URL: 'https://cmdb.example.com' } } }],
  });

export const credentialSchema = z
  .object({
    name: z.string(),
    description: z.string().nullable(),
    cloud_type: z.string(),
    cloud_identifier: z.string().nullable(),
    credential_data: z.object({ type: z.string() }).describe('The secret is never returned.'),
    details: credentialDetails.optional().describe('Absent when it is inherited.'),
    ...shownAllowance,
    ...inheritance,
    version,
  })
  .meta({ id: 'Credential' });

export function readCredentialFields(
  body: Omit<z.infer<typeof credentialPatch>, 'credential_data'>,
): CredentialFields {
  return {
    description: body.description,
    cloudIdentifier: body.cloud_identifier,
    spaces: readAllowance(body),
  };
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
    details: credential.secret && presentDetails(credential.secret),
    inherited: credential.inherited,
    overridden: credential.overridden,
    version: credential.version,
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
