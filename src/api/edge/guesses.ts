import { normalizeIP } from '@fastify/rate-limit';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { limitGuesses, TooManyGuesses } from '../../access/people/guesses.ts';
import type { DatabaseContext } from '../../environments/context.ts';

const COOKIE = /(?:^|; )grainyard_device=([\w-]+)/;
const YEAR_SECONDS = 365 * 24 * 60 * 60;

/** The cookie opens nothing. It only tells the user's own browser from someone who guesses at the same address. */
export async function checkPassword<Result>(
  { db, keyring }: DatabaseContext,
  reply: FastifyReply,
  email: string,
  check: () => Promise<Result>,
): Promise<Result> {
  const { ip, headers, protocol } = reply.request;
  const attempt = {
    email,
    address: normalizeIP(ip),
    deviceKey: COOKIE.exec(headers.cookie ?? '')?.[1],
    isSignedIn: (reply.request as Partial<FastifyRequest>).caller !== undefined,
  };
  try {
    const { result, deviceKey } = await limitGuesses(db, keyring, attempt, check);
    const rules = `Path=/api/accounts; Max-Age=${String(YEAR_SECONDS)}; HttpOnly; SameSite=Strict`;
    reply.header(
      'set-cookie',
      `grainyard_device=${deviceKey}; ${rules}${protocol === 'https' ? '; Secure' : ''}`,
    );
    return result;
  } catch (error) {
    if (error instanceof TooManyGuesses) reply.header('retry-after', String(error.seconds));
    throw error;
  }
}
