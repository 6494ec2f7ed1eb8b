import { createHash } from 'node:crypto';
import type { Database, Queries } from '../../db/database.ts';
import { Refusal } from '../../problem.ts';
import { recordDeed } from '../audit.ts';
import type { Caller } from './caller.ts';
import { type Issued, issueToken, SESSION_SECONDS } from './tokens.ts';

const COLLECT_MS = 60_000;
/** 32 characters, without those that look like others. */
const ALPHABET = 'ABCDEFGHJKLMNPQRSTUVWXYZ23456789';
const CODE_LENGTH = 14;
const CHECK_LENGTH = 2;

/**
 * The code that a terminal shows for its secret. It is a digest, so seeing the code does not help to collect the token,
 * and nothing is stored until a user approves it. Its last characters catch a typing mistake.
 */
export function codeOf(secret: string): string {
  return withCheck(spell(secret, CODE_LENGTH));
}

/** The terminal's login ends when the caller's would, so one login cannot be renewed for ever by making another. */
export async function approveTerminal(queries: Queries, caller: Caller, typed: string): Promise<void> {
  const letters = typed.toUpperCase().replace(/[\s-]/g, '');
  const code = withCheck(letters.slice(0, CODE_LENGTH));
  if (letters.length !== CODE_LENGTH + CHECK_LENGTH || code.replaceAll('-', '') !== letters) {
    throw new Refusal('invalid', {
      code: 'invalid_code',
      message: 'That is not a code from "grainyard login".',
      hint: 'Copy it again from your terminal.',
      path: 'code',
    });
  }
  await queries.terminalLogin.deleteMany({ where: { expiresAt: { lt: new Date() } } });
  const { id: userId } = await queries.user.findUniqueOrThrow({ where: { email: caller.email } });
  await queries.terminalLogin.createMany({
    data: { code, userId, tokenId: caller.token?.id, expiresAt: new Date(Date.now() + COLLECT_MS) },
    skipDuplicates: true,
  });
}

/** Gives the token once, and nothing before the code is approved. */
export function collectTerminalLogin(
  db: Database,
  secret: string,
  address: string,
): Promise<Issued | undefined> {
  return db.prisma.$transaction(async (tx) => {
    const where = { code: codeOf(secret), expiresAt: { gt: new Date() } };
    const approved = await tx.terminalLogin.findFirst({ where, include: { user: true, token: true } });
    if (!approved || (await tx.terminalLogin.deleteMany({ where })).count === 0) return undefined;
    const { user, token } = approved;
    const seconds = token ? (token.expiresAt.getTime() - Date.now()) / 1000 : SESSION_SECONDS;
    const issued = await issueToken(tx, user.email, { title: 'terminal', seconds });
    const entry = { action: 'collectTerminalLogin', target: 'POST /api/accounts/terminal/collect' };
    await recordDeed(tx, { ...entry, address, actor: user.email, tokenId: issued.id, status: 200 });
    return issued;
  });
}

function withCheck(letters: string): string {
  return (letters + spell(letters, CHECK_LENGTH)).replace(/.{4}(?=.)/g, '$&-');
}

function spell(text: string, length: number): string {
  const bytes = createHash('sha256').update(text).digest().subarray(0, length);
  return [...bytes].map((byte) => ALPHABET.charAt(byte % ALPHABET.length)).join('');
}
