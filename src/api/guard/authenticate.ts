import { timingSafeEqual } from 'node:crypto';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { ADMIN, type Caller, findCaller } from '../../access/people/caller.ts';
import { hashToken } from '../../access/people/tokens.ts';
import type { Queries } from '../../db/database.ts';
import { Refusal } from '../../problem.ts';

export async function authenticate(
  queries: Queries,
  adminToken: string,
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<Caller> {
  const token = bearerOf(request);
  if (token !== undefined) {
    const hash = hashToken(token);
    if (timingSafeEqual(Buffer.from(hash), Buffer.from(hashToken(adminToken)))) return ADMIN;
    const caller = await findCaller(queries, hash);
    if (caller) return caller;
  }
  if (!reply.raw.headersSent) reply.header('www-authenticate', 'Bearer');
  throw new Refusal('unauthorized', {
    code: token === undefined ? 'missing_token' : 'invalid_token',
    message:
      token === undefined
        ? 'The request has no bearer token.'
        : 'The token is wrong, has expired or was revoked.',
    hint: 'Send the header "Authorization: Bearer TOKEN". Logging in gives a token, and the server says at start where its admin token is.',
  });
}

export function bearerOf({ headers }: FastifyRequest): string | undefined {
  return /^bearer +(\S+)$/i.exec(headers.authorization?.trim() ?? '')?.[1];
}
