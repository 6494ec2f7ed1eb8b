import { parseKubeconfig, secretsOfUser } from './kubeconfig.ts';

export interface SshLogin {
  username?: string;
  privateKey: string;
  passphrase?: string;
}

/** What a credential holds. These shapes are stored data: a change needs a migration. */
export type CredentialSecret =
  | ({ type: 'ssh' } & SshLogin)
  /** It has keys, a role, or both. */
  | {
      type: 'aws';
      accessKeyId?: string;
      secretAccessKey?: string;
      sessionToken?: string;
      region?: string;
      roleArn?: string;
      externalId?: string;
    }
  | { type: 'azure'; subscriptionId: string; tenantId: string; clientId: string; clientSecret: string }
  | { type: 'generic'; env: Record<string, string>; files: Record<string, string> }
  | { type: 'kubernetes'; kubeconfig: string }
  | { type: 'vault'; password: string; vaultId?: string }
  /** `hosts` is not stored: a run is told where the token may go. */
  | { type: 'sourceControl'; token: string; username?: string; hosts?: string[] };

export type NamedCredential = CredentialSecret & { name: string };

/** The parts that must be masked. Ids, user names and regions are left readable. */
export function credentialTexts(secret: CredentialSecret): string[] {
  switch (secret.type) {
    case 'ssh':
      return [secret.privateKey, secret.passphrase ?? ''];
    case 'aws':
      return [secret.secretAccessKey ?? '', secret.sessionToken ?? ''];
    case 'azure':
      return [secret.clientSecret];
    case 'generic':
      return [...Object.values(secret.env), ...Object.values(secret.files)];
    case 'kubernetes':
      return parseKubeconfig(secret.kubeconfig, 'A credential').users.flatMap(({ user }) =>
        secretsOfUser(user ?? {}),
      );
    case 'vault':
      return [secret.password];
    case 'sourceControl':
      return [secret.token];
  }
}
