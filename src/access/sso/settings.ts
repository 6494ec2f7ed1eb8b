import { isDeepStrictEqual } from 'node:util';
import type { Database, Queries } from '../../db/database.ts';
import type { SsoSettings } from '../../db/generated/client.ts';
import { Refusal } from '../../problem.ts';
import type { Keyring } from '../keyring.ts';
import type { Caller } from '../people/caller.ts';
import { forgetClaims } from '../people/provided.ts';
import { PROVIDER_LOGIN } from '../people/tokens.ts';
import { requireVersion, versionOf } from '../versions.ts';
import { type Connection, discover } from './provider.ts';

export interface SsoContext {
  db: Database;
  keyring: Keyring;
  publicUrl?: string;
}

/** An optional field that is left out keeps its value. */
export type SsoFields = Omit<Connection, 'clientSecret'> & {
  clientSecret?: string;
  allowPasswords?: boolean;
};

export function findSsoSettings(queries: Queries): Promise<SsoSettings | null> {
  return queries.ssoSettings.findFirst();
}

export function versionOfSso(settings: SsoSettings | null): string {
  return versionOf(settings && { ...settings, isProven: undefined });
}

/** The portal's page that the provider sends the browser back to. */
export function redirectUriOf(publicUrl: string | undefined): string | undefined {
  return publicUrl && `${publicUrl}/login/sso`;
}

export function requireRedirectUri(publicUrl: string | undefined): string {
  const uri = redirectUriOf(publicUrl);
  if (uri) return uri;
  throw new Refusal('conflict', {
    code: 'public_url_required',
    message: 'Single sign-on needs the address at which people reach the portal.',
    hint: 'Start every server with GRAINYARD_PUBLIC_URL, such as https://grainyard.example.com.',
  });
}

export function connectionOf(settings: SsoSettings, keyring: Keyring): Connection {
  const { issuer, clientId, scopes, groupsClaim } = settings;
  const clientSecret = keyring.open('clientSecret', settings.clientSecret) as string;
  return { issuer, clientId, clientSecret, scopes, groupsClaim };
}

/** Turning passwords off ends the logins that the provider did not make, except the caller's. */
export async function saveSsoSettings(
  { db, keyring, publicUrl }: SsoContext,
  { allowPasswords: wanted, ...fields }: SsoFields,
  caller: Caller,
  version?: string,
): Promise<SsoSettings> {
  const before = await findSsoSettings(db.prisma);
  requireVersion('Single sign-on', versionOfSso(before), version);
  const allowPasswords = wanted ?? before?.allowPasswords ?? true;
  const former = before && connectionOf(before, keyring);
  const connection = { ...fields, clientSecret: fields.clientSecret ?? keptSecret(former, fields.issuer) };
  // A secret is replaced routinely, and old passwords must not work again meanwhile.
  const isSameClient = isDeepStrictEqual({ ...connection, clientSecret: former?.clientSecret }, former);
  const isProven = isSameClient && before?.isProven === true;
  if (!allowPasswords && !isProven) {
    throw new Refusal('conflict', {
      code: 'sso_unproven',
      message: 'Passwords cannot be off until an account admin has signed in with these settings.',
      hint: 'Save them with passwords allowed, sign in through the provider, and then turn passwords off.',
    });
  }
  // Passwords can be turned back on while the provider is down.
  if (!isDeepStrictEqual(connection, former)) {
    requireRedirectUri(publicUrl);
    await discover(connection);
  }

  const clientSecret = keyring.seal('clientSecret', connection.clientSecret);
  const data = { ...connection, clientSecret, allowPasswords, isProven };
  return db.prisma.$transaction(async (tx) => {
    await lockSettings(tx);
    requireVersion('Single sign-on', versionOfSso(await findSsoSettings(tx)), versionOfSso(before));
    if (before && before.issuer !== connection.issuer) {
      await forgetClaims(tx);
      await requireAdminLeft(tx, caller);
    }
    if (!allowPasswords && before?.allowPasswords)
      await tx.token.deleteMany({
        where: { spaceId: null, title: { not: PROVIDER_LOGIN }, id: { not: caller.token?.id } },
      });
    return tx.ssoSettings.upsert({ where: { id: 1 }, create: data, update: data });
  });
}

/** Passwords work again. What the provider granted goes, since nothing would ever take it back. */
export async function removeSsoSettings(db: Database, caller: Caller): Promise<void> {
  await db.prisma.$transaction(async (tx) => {
    await lockSettings(tx);
    await tx.ssoSettings.deleteMany();
    await forgetClaims(tx);
    await requireAdminLeft(tx, caller);
  });
}

/** Sign-ins hold this too, so none applies the claims of a provider that has just been replaced. */
export async function lockSettings(tx: Queries): Promise<void> {
  await tx.$executeRaw`LOCK TABLE sso_settings IN SHARE ROW EXCLUSIVE MODE`;
}

/** Whoever holds the admin token can always get back in. */
async function requireAdminLeft(tx: Queries, { token }: Caller): Promise<void> {
  const isAdmin = [{ isAdmin: true }, { memberships: { some: { group: { isAdmin: true } } } }];
  if (!token || (await tx.user.count({ where: { passwordHash: { not: null }, OR: isAdmin } })) > 0) return;
  throw new Refusal('conflict', {
    code: 'no_admin_left',
    message: 'Without this provider, no account admin could log in.',
    hint: 'First give a user a password and the account role Admin.',
  });
}

/** A stored secret is never sent to another provider. */
function keptSecret(former: Connection | null, issuer: string): string {
  if (former?.issuer === issuer) return former.clientSecret;
  throw new Refusal('invalid', {
    code: 'client_secret_required',
    message: 'A new issuer needs its client secret.',
    path: 'client_secret',
  });
}
