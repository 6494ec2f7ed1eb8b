import type { SshLogin } from '../grains/run.ts';

/** What a credential holds. These shapes are stored data: a change needs a migration. */
export type CredentialSecret =
  | ({ type: 'ssh' } & SshLogin)
  | { type: 'aws'; accessKeyId: string; secretAccessKey: string; sessionToken?: string; region?: string }
  | { type: 'azure'; subscriptionId: string; tenantId: string; clientId: string; clientSecret: string }
  | { type: 'generic'; env: Record<string, string>; files: Record<string, string> }
  | { type: 'sourceControl'; token: string; username?: string };
