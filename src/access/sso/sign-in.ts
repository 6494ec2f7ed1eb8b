import type { Queries } from '../../db/database.ts';
import type { SsoSettings } from '../../db/generated/client.ts';
import { Refusal } from '../../problem.ts';
import { recordDeed } from '../audit.ts';
import type { Keyring } from '../keyring.ts';
import { findCaller } from '../people/caller.ts';
import { lockGroups } from '../people/groups.ts';
import { applyClaims } from '../people/provided.ts';
import { hashToken, type Issued, issueToken, PROVIDER_LOGIN, SESSION_SECONDS } from '../people/tokens.ts';
import type { Profile } from './claims.ts';
import { userOf } from './identities.ts';
import { type Checks, redeemCode, requestAuthorization } from './provider.ts';
import {
  connectionOf,
  findSsoSettings,
  lockSettings,
  requireRedirectUri,
  type SsoContext,
  versionOfSso,
} from './settings.ts';

const TICKET_MS = 10 * 60_000;
const ROUTE = 'POST /api/accounts/sso/finish';

/** The browser keeps it, sealed. So any server can finish the sign-in, and one that nobody finishes stores nothing. */
interface Ticket extends Checks {
  expiresAt: number;
}

export async function startSignIn({
  db,
  keyring,
  publicUrl,
}: SsoContext): Promise<{ url: string; ticket: string }> {
  const connection = connectionOf(await requireSettings(db.prisma), keyring);
  const { url, checks } = await requestAuthorization(connection, requireRedirectUri(publicUrl));
  const ticket: Ticket = { ...checks, expiresAt: Date.now() + TICKET_MS };
  return { url, ticket: keyring.seal('signInTicket', ticket) };
}

export async function finishSignIn(
  { db, keyring, publicUrl }: SsoContext,
  request: { ticket: string; query: string; address: string },
): Promise<Issued> {
  const settings = await requireSettings(db.prisma);
  const ticket = openTicket(keyring, request.ticket);
  const callback = Object.assign(new URL(requireRedirectUri(publicUrl)), { search: request.query });
  const entry = { address: request.address, action: 'logInWithProvider', target: ROUTE };
  try {
    const profile = await redeemCode(connectionOf(settings, keyring), ticket, callback);
    entry.target = describe(profile);
    return await db.prisma.$transaction(async (tx) => {
      await useTicket(tx, ticket);
      const { email, issued } = await admit(tx, settings, profile);
      await recordDeed(tx, { ...entry, actor: email, tokenId: issued.id, status: 200 });
      return issued;
    });
  } catch (error) {
    if (error instanceof Refusal) await recordDeed(db.prisma, { ...entry, actor: 'unknown', status: 401 });
    throw error;
  }
}

async function admit(
  tx: Queries,
  settings: SsoSettings,
  profile: Profile,
): Promise<{ email: string; issued: Issued }> {
  await lockSettings(tx);
  if (versionOfSso(await findSsoSettings(tx)) !== versionOfSso(settings))
    throw startAgain('The settings changed during this sign-in.');
  await lockGroups(tx);
  const { id, email } = await userOf(tx, profile);
  const issued = await issueToken(tx, email, { title: PROVIDER_LOGIN, seconds: SESSION_SECONDS });
  await applyClaims(tx, id, profile, issued.expiresAt);
  if (!settings.isProven && (await findCaller(tx, hashToken(issued.token)))?.isAdmin)
    await tx.ssoSettings.updateMany({ data: { isProven: true } });
  return { email, issued };
}

async function requireSettings(queries: Queries): Promise<SsoSettings> {
  const settings = await findSsoSettings(queries);
  if (settings) return settings;
  throw new Refusal('conflict', {
    code: 'sso_not_configured',
    message: 'Single sign-on is not set up.',
    hint: 'An account admin sets it up with PUT /api/settings/sso.',
  });
}

function openTicket(keyring: Keyring, sealed: string): Ticket {
  let ticket: Ticket;
  try {
    ticket = keyring.open('signInTicket', sealed) as Ticket;
  } catch {
    throw startAgain('This sign-in was not started here.');
  }
  if (ticket.expiresAt < Date.now()) throw startAgain('This sign-in took over ten minutes.');
  return ticket;
}

/** Holds even if the provider accepts a code twice. A row outlasts its ticket, since servers' clocks differ. */
async function useTicket(tx: Queries, { state, expiresAt }: Ticket): Promise<void> {
  const data = { state, expiresAt: new Date(expiresAt + TICKET_MS) };
  const { count } = await tx.usedTicket.createMany({ data, skipDuplicates: true });
  if (count === 0) throw startAgain('This sign-in has already been used.');
}

export async function forgetUsedTickets(queries: Queries): Promise<void> {
  await queries.usedTicket.deleteMany({ where: { expiresAt: { lt: new Date() } } });
}

function startAgain(message: string): Refusal {
  return new Refusal('unauthorized', { code: 'sso_failed', message, hint: 'Sign in again.' });
}

/** For the audit log, where an admin looks when someone lacks a role. */
function describe({ issuer, subject, email, groups, hasTooManyGroups }: Profile): string {
  const fields = {
    issuer,
    subject,
    email: email ?? null,
    groups: hasTooManyGroups ? 'too many' : groups.length,
  };
  const named = Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return [ROUTE, ...named].join(' ');
}
