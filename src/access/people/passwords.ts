import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import { Refusal } from '../../problem.ts';

const SHORTEST = 12;
const KEY_BYTES = 32;
/** One of OWASP's settings for scrypt. Each hash names its own, so they can be raised. */
const COST = { N: 2 ** 15, r: 8, p: 3 };

/** Gives `scrypt$N$r$p$SALT$KEY`. */
export async function hashPassword(password: string): Promise<string> {
  if (password.length < SHORTEST) {
    throw new Refusal('invalid', {
      code: 'weak_password',
      message: `A password needs at least ${String(SHORTEST)} characters.`,
      hint: 'Several unrelated words make a good one.',
      path: 'password',
    });
  }
  const salt = randomBytes(16).toString('base64');
  const key = await derive(password, salt, COST);
  return ['scrypt', COST.N, COST.r, COST.p, salt, key.toString('base64')].join('$');
}

/** Takes as long when there is no hash, so that its time does not tell who has an account. */
export async function isPassword(password: string, hash: string | null | undefined): Promise<boolean> {
  const [, N = COST.N, r = COST.r, p = COST.p, salt = '', key] = hash?.split('$') ?? [];
  const derived = await derive(password, salt, { N: Number(N), r: Number(r), p: Number(p) });
  return key !== undefined && timingSafeEqual(derived, Buffer.from(key, 'base64'));
}

function derive(password: string, salt: string, cost: typeof COST): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    scrypt(
      password.normalize('NFKC'),
      salt,
      KEY_BYTES,
      { ...cost, maxmem: 256 * cost.N * cost.r },
      (error, key) => {
        if (error) reject(error);
        else resolve(key);
      },
    );
  });
}
