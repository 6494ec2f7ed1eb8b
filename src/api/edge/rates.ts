import rateLimit, { normalizeIP } from '@fastify/rate-limit';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { hashToken } from '../../access/people/tokens.ts';
import { Refusal } from '../../problem.ts';
import { bearerOf } from '../guard/authenticate.ts';
import type { Api } from '../route.ts';

const MINUTE_MS = 60_000;
const REMEMBERED = 50_000;
const TOKENS_AN_ADDRESS = { max: 100, timeWindow: MINUTE_MS, cache: REMEMBERED };

type Verdict = Awaited<ReturnType<ReturnType<Api['createRateLimit']>>>;

/** Each server counts for itself, in memory. Wrong passwords are counted in the database: see guesses.ts. */
export async function limitRates(app: Api, perSecond: number): Promise<void> {
  await app.register(rateLimit, { global: false });
  if (perSecond > 0) limitRequests(app, perSecond);
  limitWrongTokens(app);
}

function limitRequests(app: Api, max: number): void {
  const count = app.createRateLimit({
    max,
    timeWindow: 1000,
    keyGenerator: (request) => tokenOf(request) ?? normalizeIP(request.ip),
  });
  app.addHook('onRequest', async (request, reply) => {
    enforce(await count(request), reply, `There are over ${String(max)} requests a second.`);
  });
}

/**
 * Only a token that was never seen before is a guess. So a client that keeps sending an expired token shuts nobody
 * out, and one that guesses does not stop those who already work from the same address.
 */
function limitWrongTokens(app: Api): void {
  const count = app.createRateLimit(TOKENS_AN_ADDRESS);
  const seen = new Set<string>();
  app.addHook('onRequest', async (request, reply) => {
    const token = tokenOf(request);
    if (token === undefined || seen.has(token)) return;
    enforce(
      await count(request, { increment: false }),
      reply,
      'Too many wrong tokens came from this address.',
    );
  });
  app.addHook('onSend', async (request, { statusCode }) => {
    const token = tokenOf(request);
    const { caller } = request as Partial<FastifyRequest>;
    const isRight =
      request.routeOptions.config.permission === 'agent' ? statusCode === 200 : caller !== undefined;
    if (token === undefined || seen.has(token) || (!isRight && statusCode !== 401)) return;
    seen.add(token);
    if (seen.size > REMEMBERED) seen.delete(seen.values().next().value ?? '');
    if (!isRight) await count(request);
  });
}

/** A public route checks no token, so there a made-up one must not buy a fresh count. */
function tokenOf(request: FastifyRequest): string | undefined {
  const token = bearerOf(request);
  return token === undefined || request.routeOptions.config.permission === 'public'
    ? undefined
    : hashToken(token);
}

function enforce(verdict: Verdict, reply: FastifyReply, message: string): void {
  if (verdict.isAllowed || !verdict.isExceeded) return;
  const seconds = String(Math.max(1, verdict.ttlInSeconds));
  reply.header('retry-after', seconds);
  throw new Refusal('too_many', { code: 'rate_limited', message, hint: `Try again in ${seconds} s.` });
}
