import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '../problem.ts';
import type { CredentialSecret } from '../protocol/credentials.ts';

type AwsCredential = Extract<CredentialSecret, { type: 'aws' }>;
type Settings = Record<string, string | undefined>;

/** Most tools prefer these to a profile, and would then act without the role. To all of them, empty means unset. */
const OTHER_IDENTITY = [
  ...['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN'],
  ...['AWS_ROLE_ARN', 'AWS_WEB_IDENTITY_TOKEN_FILE'],
];

/**
 * Keys become variables. A role becomes a profile in `folder`, so that each tool assumes it, and again when the
 * session expires. `inherited` is what the run gets from its agent.
 */
export async function awsVariables(
  credential: AwsCredential,
  folder: string,
  inherited: Settings,
): Promise<Record<string, string>> {
  const { accessKeyId, secretAccessKey, sessionToken, region, roleArn, externalId } = credential;
  const regions = { AWS_REGION: region, AWS_DEFAULT_REGION: region };
  const keys = {
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    AWS_SESSION_TOKEN: sessionToken,
  };
  if (roleArn === undefined) return Object.fromEntries(definedIn({ ...keys, ...regions }));

  const { link, source } = findSource(accessKeyId === undefined ? inherited : keys);
  const role = { role_arn: roleArn, external_id: externalId, role_session_name: 'grainyard', ...link };
  const file = join(folder, 'config');
  await mkdir(folder, { mode: 0o700 });
  await writeFile(file, profile('grainyard', role) + (source ? profile('grainyard-source', source) : ''), {
    mode: 0o600,
  });
  return {
    ...Object.fromEntries(OTHER_IDENTITY.map((name) => [name, ''])),
    ...Object.fromEntries(definedIn(regions)),
    AWS_CONFIG_FILE: file,
    AWS_PROFILE: 'grainyard',
    AWS_SDK_LOAD_CONFIG: '1',
  };
}

/** Who assumes the role: the settings that name them in the role's profile, and their own profile if they need one. */
function findSource(env: Settings): { link: Settings; source?: Settings } {
  const link = { source_profile: 'grainyard-source' };
  if (env.AWS_ACCESS_KEY_ID) {
    const source = {
      aws_access_key_id: env.AWS_ACCESS_KEY_ID,
      aws_secret_access_key: env.AWS_SECRET_ACCESS_KEY,
      aws_session_token: env.AWS_SESSION_TOKEN,
    };
    return { link, source };
  }
  if (env.AWS_WEB_IDENTITY_TOKEN_FILE)
    return {
      link,
      source: { role_arn: env.AWS_ROLE_ARN, web_identity_token_file: env.AWS_WEB_IDENTITY_TOKEN_FILE },
    };
  if (env.AWS_CONTAINER_CREDENTIALS_FULL_URI ?? env.AWS_CONTAINER_CREDENTIALS_RELATIVE_URI)
    return { link: { credential_source: 'EcsContainer' } };
  if (env.AWS_EC2_METADATA_DISABLED === 'false')
    return { link: { credential_source: 'Ec2InstanceMetadata' } };
  throw new Refusal('invalid', {
    code: 'aws_credentials_missing',
    message:
      'An AWS credential has a role and no keys, and the agent gives its runs no identity to assume it with.',
    hint: "Add a key and a secret to the credential, or name the agent's AWS variables in GRAINYARD_PASS_ENV.",
  });
}

function profile(name: string, settings: Settings): string {
  const lines = definedIn(settings).map(([key, value]) => `${key} = ${value}\n`);
  return `[profile ${name}]\n${lines.join('')}`;
}

function definedIn(settings: Settings): [string, string][] {
  return Object.entries(settings).filter((entry): entry is [string, string] => entry[1] !== undefined);
}
