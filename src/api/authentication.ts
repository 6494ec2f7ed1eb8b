import { createHash, timingSafeEqual } from 'node:crypto';
import type { onRequestHookHandler } from 'fastify';
import { Refusal } from '../problem.ts';

/** Who the admin token stands for. */
export const ADMIN_EMAIL = 'admin@localhost';

export function requireToken(adminToken: string): onRequestHookHandler {
  const expected = digest(adminToken);
  return (request, reply, done) => {
    const token = /^bearer +(\S+)$/i.exec(request.headers.authorization?.trim() ?? '')?.[1];
    if (token !== undefined && timingSafeEqual(digest(token), expected)) {
      done();
      return;
    }
    reply.header('www-authenticate', 'Bearer');
    done(
      new Refusal('unauthorized', {
        code: token === undefined ? 'missing_token' : 'invalid_token',
        message: token === undefined ? 'The request has no bearer token.' : 'The token is not valid.',
        hint: 'Send the header "Authorization: Bearer TOKEN". The server says at start where its admin token is.',
      }),
    );
  };
}

function digest(token: string): Buffer {
  return createHash('sha256').update(token).digest();
}
