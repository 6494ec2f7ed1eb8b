import type { Database, Queries } from '../../db/database.ts';
import { Refusal } from '../../problem.ts';
import type { Keyring } from '../keyring.ts';
import { versionOf } from '../versions.ts';

const PERIOD_MINUTES = 10;
/** Wrong passwords in a period: from one client for one account, from one address, and for one account. */
const MOST = { client: 10, address: 50, account: 100 };
/** Past this many for an account, each further address gets one try. So using up the rest takes many addresses. */
const UNDER_ATTACK = 30;
/** Each kind of count has this many rows at most, whatever is sent. Without the key, nobody can choose a row. */
const SLOTS = 2 ** 18;
const KNOWN_ADDRESSES = 10;

type Kind = keyof typeof MOST;

export interface Attempt {
  email: string;
  address: string;
  /** What an earlier login with the same password gave this browser. */
  deviceKey?: string;
  isSignedIn?: boolean;
}

export class TooManyGuesses extends Refusal {
  readonly seconds: number;

  constructor(seconds: number) {
    super('too_many', {
      code: 'rate_limited',
      message: 'Too many wrong passwords were given.',
      hint: `Try again in ${String(seconds)} s.`,
    });
    this.seconds = seconds;
  }
}

/**
 * Runs a check of a password, within the limits. A client that has shown the password before has a count of its own,
 * which strangers cannot use up. An attempt is counted before it is checked, so that guesses cannot overtake the
 * count, and is given back unless it was wrong.
 */
export async function limitGuesses<Result>(
  db: Database,
  keyring: Keyring,
  attempt: Attempt,
  check: () => Promise<Result>,
): Promise<{ result: Result; deviceKey: string }> {
  const { email, address } = attempt;
  const user = await db.prisma.user.findUnique({ where: { email } });
  // A new password starts new counts.
  const account = versionOf(email, user?.passwordHash);
  const deviceKey = keyring.digest(`device ${account}`);
  const isKnownDevice = keyring.digest(attempt.deviceKey ?? '') === keyring.digest(deviceKey);
  const client = attempt.isSignedIn ? 'signed in' : isKnownDevice ? 'device' : address;
  const isKnown = client !== address || user?.knownAddresses.includes(address);
  const keys: Partial<Record<Kind, string>> = {
    ...(!isKnown && { address, account }),
    client: `${account} ${client}`,
  };
  const counts = Object.entries(keys).map(([kind, key]) => ({
    kind: kind as Kind,
    slot: Buffer.from(keyring.digest(key), 'base64url').readUInt32BE() % SLOTS,
  }));

  await db.prisma.$transaction((tx) => countAttempt(tx, counts));
  let isWrong = false;
  try {
    const result = await check();
    await db.prisma.$executeRaw`
      UPDATE users SET known_addresses = (${address}::text || array_remove(known_addresses, ${address}))[:${KNOWN_ADDRESSES}::int]
      WHERE email = ${email}`;
    return { result, deviceKey };
  } catch (error) {
    const code = error instanceof Refusal ? error.problems[0]?.code : undefined;
    isWrong = code === 'login_failed' || code === 'wrong_password';
    throw error;
  } finally {
    for (const count of isWrong ? [] : counts)
      await db.prisma.loginFailure.updateMany({
        where: { ...count, count: { gt: 0 } },
        data: { count: { decrement: 1 } },
      });
  }
}

/** A refusal rolls the transaction back, so an attempt that is not checked adds to no count. */
async function countAttempt(tx: Queries, counts: { kind: Kind; slot: number }[]): Promise<void> {
  let isUnderAttack = false;
  for (const { kind, slot } of counts) {
    const [{ count, seconds }] = await tx.$queryRaw<[{ count: number; seconds: number }]>`
      INSERT INTO login_failures AS f (kind, slot, count, expires_at)
      VALUES (${kind}, ${slot}, 1, now() + make_interval(mins => ${PERIOD_MINUTES}))
      ON CONFLICT (kind, slot) DO UPDATE SET
        count = CASE WHEN f.expires_at > now() THEN f.count + 1 ELSE 1 END,
        expires_at = CASE WHEN f.expires_at > now() THEN f.expires_at ELSE excluded.expires_at END
      RETURNING count, ceil(extract(epoch FROM expires_at - now()))::int AS seconds`;
    if (count > (isUnderAttack ? 1 : MOST[kind])) throw new TooManyGuesses(seconds);
    isUnderAttack = kind === 'account' && count > UNDER_ATTACK;
  }
}

/** It waits for no row, so it cannot deadlock with an attempt. */
export async function forgetOldGuesses(queries: Queries): Promise<void> {
  await queries.$executeRaw`
    DELETE FROM login_failures WHERE (kind, slot) IN (
      SELECT kind, slot FROM login_failures WHERE expires_at < now() FOR UPDATE SKIP LOCKED)`;
}
