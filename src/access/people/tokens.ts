import { createHash, randomBytes, randomUUID } from 'node:crypto';
import type { Queries } from '../../db/database.ts';
import type { Token } from '../../db/generated/client.ts';
import { containing, fetchPage, type Paged, type Paging } from '../../db/paging.ts';
import { Refusal } from '../../problem.ts';
import { type Caller, hasRole, type TokenLimit } from './caller.ts';
import { isPassword } from './passwords.ts';
import { forgetClaims } from './provided.ts';

/** The title of a login's token that the identity provider vouched for. */
export const PROVIDER_LOGIN = 'single sign-on';
export const SESSION_SECONDS = 12 * 60 * 60;
export const SPACE_TOKEN_SECONDS = 365 * 24 * 60 * 60;

export interface Issued {
  id: string;
  /** Shown once: only its hash is stored. */
  token: string;
  expiresAt: Date;
}

export type TokenView = Pick<
  Token,
  'id' | 'title' | 'createdAt' | 'expiresAt' | 'pipeline' | 'blueprints'
> & { user: { email: string } };

interface NewToken extends Partial<TokenLimit> {
  title: string;
  seconds: number;
  spaceId?: number;
}

export function hashToken(token: string): string {
  return createHash('sha256').update(token).digest('hex');
}

export async function logIn(queries: Queries, email: string, password: string): Promise<Issued> {
  const user = await queries.user.findUnique({ where: { email } });
  const isOff = (await queries.ssoSettings.count({ where: { allowPasswords: false } })) > 0;
  const isRecovered = (user?.recoveredUntil?.getTime() ?? 0) > Date.now();
  if ((await isPassword(password, user?.passwordHash)) && user && (!isOff || isRecovered)) {
    // Otherwise a password would keep for ever what the provider has since taken away.
    await forgetClaims(queries, user.id);
    return issueToken(queries, email, { title: 'login', seconds: SESSION_SECONDS });
  }
  if (isOff) {
    throw new Refusal('unauthorized', {
      code: 'login_failed',
      message: 'Passwords are turned off, except one that "grainyard recover" gave in the last day.',
      hint: 'Use single sign-on in the portal, or "grainyard login".',
    });
  }
  throw new Refusal('unauthorized', {
    code: 'login_failed',
    message: 'The email address or the password is wrong.',
    hint: 'An account admin can set a new password.',
  });
}

export async function issueToken(
  queries: Queries,
  email: string,
  { seconds, ...fields }: NewToken,
): Promise<Issued> {
  // The prefix lets secret scanners know one when they see it.
  const token = `gy_${randomBytes(32).toString('base64url')}`;
  const stored = { id: randomUUID(), expiresAt: new Date(Date.now() + seconds * 1000) };
  // A limited token that is given no pipeline shares its environments with no other.
  const pipeline = fields.pipeline ?? (fields.blueprints && stored.id);
  await queries.user.update({
    where: { email },
    data: {
      tokens: {
        deleteMany: { expiresAt: { lt: new Date() } },
        create: { ...stored, ...fields, pipeline, hash: hashToken(token) },
      },
    },
    select: { id: true },
  });
  return { ...stored, token };
}

export async function logOut(queries: Queries, { token }: Caller): Promise<void> {
  if (token) await queries.token.deleteMany({ where: { id: token.id } });
}

/** A space's admins see everyone's, and others their own. */
export function listSpaceTokens(
  queries: Queries,
  caller: Caller,
  spaceId: number,
  { search, ...paging }: Paging,
): Promise<Paged<TokenView>> {
  const where = {
    ...managedBy(caller, spaceId),
    expiresAt: { gt: new Date() },
    OR: search ? [{ title: containing(search) }, { user: { email: containing(search) } }] : undefined,
  };
  const select = {
    id: true,
    title: true,
    createdAt: true,
    expiresAt: true,
    pipeline: true,
    blueprints: true,
    user: { select: { email: true } },
  };
  return fetchPage(
    paging,
    (range) =>
      queries.token.findMany({ where, select, orderBy: [{ createdAt: 'asc' }, { id: 'asc' }], ...range }),
    () => queries.token.count({ where }),
  );
}

export async function renameSpaceToken(
  queries: Queries,
  caller: Caller,
  spaceId: number,
  { id, title }: Pick<Token, 'id' | 'title'>,
): Promise<void> {
  requireFound(
    await queries.token.updateMany({ where: { ...managedBy(caller, spaceId), id }, data: { title } }),
  );
}

export async function revokeSpaceToken(
  queries: Queries,
  caller: Caller,
  spaceId: number,
  id: string,
): Promise<void> {
  requireFound(await queries.token.deleteMany({ where: { ...managedBy(caller, spaceId), id } }));
}

function requireFound({ count }: { count: number }): void {
  if (count > 0) return;
  throw new Refusal('not_found', {
    code: 'token_not_found',
    message: 'You have no token with that id in this space.',
    hint: 'Give the id from the list of tokens, not the token itself.',
  });
}

function managedBy(caller: Caller, spaceId: number): { spaceId: number; user?: { email: string } } {
  return hasRole(caller, spaceId, 'space_admin') ? { spaceId } : { spaceId, user: { email: caller.email } };
}
