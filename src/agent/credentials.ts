import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { tokenUserAt } from '../blueprint/remote-url.ts';
import { Refusal } from '../problem.ts';
import type { CredentialSecret } from '../protocol/credentials.ts';
import { awsVariables } from './aws-variables.ts';

/** The variables by which tools find a grain's credentials, later over earlier. Files go under `directory`. */
export async function credentialVariables(
  credentials: CredentialSecret[],
  directory: string,
  inherited: Record<string, string>,
): Promise<Record<string, string>> {
  const sets = await Promise.all(
    credentials.map((credential, index) =>
      variablesOf(credential, join(directory, `credential-${String(index + 1)}`), inherited),
    ),
  );
  const variables = Object.fromEntries(sets.flatMap((set) => Object.entries(set)));
  return {
    ...variables,
    ...(await gitVariables(credentials, directory, Number(variables.GIT_CONFIG_COUNT ?? 0))),
  };
}

/** Settings that have git ask a file for each token, on that token's hosts alone. They are numbered from `start`. */
async function gitVariables(
  credentials: CredentialSecret[],
  directory: string,
  start: number,
): Promise<Record<string, string>> {
  const variables: Record<string, string> = {};
  let count = start;
  for (const credential of credentials.filter((each) => each.type === 'sourceControl')) {
    const { token, username, hosts = [] } = credential;
    if (hosts.length === 0) {
      throw new Refusal('invalid', {
        code: 'invalid_credential',
        message:
          'A credential of type sourceControl under "authentication" does not say which host it is for.',
        hint: 'Set its cloud_identifier to the host, such as git.example.com, or connect a repository with it.',
      });
    }
    for (const host of hosts) {
      const number = String(count++);
      const file = join(directory, `git-login-${number}`);
      await writeFile(file, `username=${username ?? tokenUserAt(new URL(host).host)}\npassword=${token}\n`, {
        mode: 0o600,
      });
      variables[`GIT_LOGIN_FILE_${number}`] = file;
      variables[`GIT_CONFIG_KEY_${number}`] = `credential.${host}.helper`;
      variables[`GIT_CONFIG_VALUE_${number}`] =
        `!f() { test "$1" != get || cat "$GIT_LOGIN_FILE_${number}"; }; f`;
      variables.GIT_CONFIG_COUNT = String(count);
    }
  }
  return variables;
}

async function variablesOf(
  credential: CredentialSecret,
  folder: string,
  inherited: Record<string, string>,
): Promise<Record<string, string>> {
  switch (credential.type) {
    case 'ssh':
    case 'vault':
    case 'sourceControl':
      return {};
    case 'aws':
      return awsVariables(credential, folder, inherited);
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
    case 'kubernetes': {
      // Terraform's providers read the second, and Ansible's collection the third.
      const { KUBECONFIG = '' } = await writeFiles({ KUBECONFIG: credential.kubeconfig }, folder);
      return { KUBECONFIG, KUBE_CONFIG_PATH: KUBECONFIG, K8S_AUTH_KUBECONFIG: KUBECONFIG };
    }
    case 'generic':
      return { ...credential.env, ...(await writeFiles(credential.files, folder)) };
  }
}

async function writeFiles(files: Record<string, string>, folder: string): Promise<Record<string, string>> {
  await mkdir(folder, { mode: 0o700 });
  for (const [name, content] of Object.entries(files))
    await writeFile(join(folder, name), content, { mode: 0o600 });
  return Object.fromEntries(Object.keys(files).map((name) => [name, join(folder, name)]));
}
