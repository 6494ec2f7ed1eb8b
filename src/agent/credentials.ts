import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { CredentialSecret } from '../access/credential-secret.ts';
import { Refusal } from '../problem.ts';

/** The variables by which tools find a grain's credentials, later over earlier. Files go under `directory`. */
export async function credentialVariables(
  credentials: CredentialSecret[],
  directory: string,
): Promise<Record<string, string>> {
  const sets = await Promise.all(
    credentials.map((credential, index) =>
      variablesOf(credential, join(directory, `credential-${String(index + 1)}`)),
    ),
  );
  return Object.fromEntries(sets.flatMap((set) => Object.entries(set)));
}

async function variablesOf(credential: CredentialSecret, folder: string): Promise<Record<string, string>> {
  switch (credential.type) {
    case 'ssh':
      return {};
    case 'aws':
      return {
        AWS_ACCESS_KEY_ID: credential.accessKeyId,
        AWS_SECRET_ACCESS_KEY: credential.secretAccessKey,
        ...(credential.sessionToken !== undefined && { AWS_SESSION_TOKEN: credential.sessionToken }),
        ...(credential.region !== undefined && {
          AWS_REGION: credential.region,
          AWS_DEFAULT_REGION: credential.region,
        }),
      };
    case 'azure':
      return {
        // Terraform reads ARM_*, the SDKs read AZURE_*, and Ansible's collection has two names of its own.
        ARM_SUBSCRIPTION_ID: credential.subscriptionId,
        ARM_TENANT_ID: credential.tenantId,
        ARM_CLIENT_ID: credential.clientId,
        ARM_CLIENT_SECRET: credential.clientSecret,
        AZURE_SUBSCRIPTION_ID: credential.subscriptionId,
        AZURE_TENANT_ID: credential.tenantId,
        AZURE_CLIENT_ID: credential.clientId,
        AZURE_CLIENT_SECRET: credential.clientSecret,
        AZURE_TENANT: credential.tenantId,
        AZURE_SECRET: credential.clientSecret,
      };
    case 'generic':
      return { ...credential.env, ...(await writeFiles(credential.files, folder)) };
    case 'sourceControl':
      throw new Refusal('invalid', {
        code: 'invalid_credential',
        message:
          'A credential of type sourceControl is for connecting repositories, not for "authentication".',
        hint: 'Put the token in a generic credential, under the variable that your tool reads.',
      });
  }
}

async function writeFiles(files: Record<string, string>, folder: string): Promise<Record<string, string>> {
  await mkdir(folder, { mode: 0o700 });
  for (const [name, content] of Object.entries(files))
    await writeFile(join(folder, name), content, { mode: 0o600 });
  return Object.fromEntries(Object.keys(files).map((name) => [name, join(folder, name)]));
}
