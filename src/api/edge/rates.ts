import rateLimit, { normalizeIP } from '@fastify/rate-limit';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { hashToken } from '../../access/people/tokens.ts';
import { Refusal } from '../../problem.ts';
import { bearerOf } from '../guard/authenticate.ts';
import type { Api } from '../route.ts';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** For a route that checks a password: which one it is. A new password starts a new count, on every server. */
    passwordOf?: (request: FastifyRequest) => Promise<string>;
  }
}

const MINUTE_MS = 60_000;
const REMEMBERED = 50_000;
const PASSWORDS_AN_ACCOUNT = { max: 10, timeWindow: 10 * MINUTE_MS, cache: REMEMBERED };
const PASSWORDS_AN_ADDRESS = { max: 50, timeWindow: 10 * MINUTE_MS, cache: REMEMBERED };
const TOKENS_AN_ADDRESS = { max: 100, timeWindow: MINUTE_MS, cache: REMEMBERED };

type Verdict = Awaited<ReturnType<ReturnType<Api['createRateLimit']>>>;

/** Each server counts for itself, in memory. */
export async function limitRates(app: Api, perSecond: number): Promise<void> {
  await app.register(rateLimit, { global: false });
  if (perSecond > 0) limitRequests(app, perSecond);
  limitWrongTokens(app);
  limitWrongPasswords(app);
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

/** An attempt is counted before it is checked, so that guesses cannot overtake the count, and given back unless wrong. */
function limitWrongPasswords(app: Api): void {
  const passwords = new WeakMap<FastifyRequest, string>();
  const counts = [
    app.createRateLimit(PASSWORDS_AN_ADDRESS),
    app.createRateLimit({
      ...PASSWORDS_AN_ACCOUNT,
      keyGenerator: (request) => passwords.get(request) ?? '',
    }),
  ];
  const owed = new WeakSet<FastifyRequest>();
  app.addHook('preHandler', async (request, reply) => {
    const { passwordOf } = request.routeOptions.config;
    if (!passwordOf) return;
    passwords.set(request, await passwordOf(request));
    owed.add(request);
    for (const verdict of await Promise.all(counts.map((count) => count(request))))
      enforce(verdict, reply, 'Too many wrong passwords were given.');
  });
  app.addHook('onError', (request, _reply, error, done) => {
    if (isWrongPassword(error)) owed.delete(request);
    done();
  });
  app.addHook('onSend', async (request) => {
    if (owed.delete(request)) await Promise.all(counts.map((count) => count(request, { refund: true })));
  });
}

function isWrongPassword(error: FastifyError | Error): boolean {
  return (
    error instanceof Refusal && ['login_failed', 'wrong_password'].includes(error.problems[0]?.code ?? '')
  );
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
