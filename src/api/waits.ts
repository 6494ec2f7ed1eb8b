import type { FastifyReply, FastifyRequest } from 'fastify';
import { Refusal } from '../problem.ts';
import type { Api } from './route.ts';

const LAST_WRITES_MS = 5000;
const ACCESS_CHECK_MS = 2000;

/**
 * Gives a signal for a reply that is held open. It aborts when the client leaves or loses access, the time is up or
 * the server closes.
 */
export type Waits = (reply: FastifyReply, seconds?: number) => AbortSignal;

export function createWaits(app: Api): Waits {
  const open = new Map<FastifyReply, AbortController>();
  app.addHook('preClose', (done) => {
    for (const [{ raw }, wait] of open) {
      // The server has already closed its idle connections, and would wait for this one to time out.
      const { socket } = raw;
      raw.once('finish', () => socket?.end());
      // A client that has stopped reading would never let its reply finish.
      setTimeout(() => socket?.destroy(), LAST_WRITES_MS).unref();
      wait.abort();
    }
    done();
  });

  return (reply, seconds) => {
    const wait = new AbortController();
    const abort = (): void => {
      wait.abort();
    };
    const timer = seconds === undefined ? undefined : setTimeout(abort, seconds * 1000);
    const check = (): void => {
      // When the database is unavailable, the next check decides.
      hasAccess(reply.request).then(
        (has) => {
          if (!has) abort();
        },
        () => undefined,
      );
    };
    const checks = canLoseAccess(reply.request) ? setInterval(check, ACCESS_CHECK_MS).unref() : undefined;
    open.set(reply, wait);
    const release = (): void => {
      clearTimeout(timer);
      clearInterval(checks);
      open.delete(reply);
      abort();
    };
    if (reply.raw.closed) release();
    else reply.raw.once('close', release);
    return wait.signal;
  };
}

/** Ends a stream before the first item that was read after its caller lost access. */
export async function* whileAllowed<T>(request: FastifyRequest, items: AsyncIterable<T>): AsyncGenerator<T> {
  for await (const item of items) {
    if (!(await hasAccess(request))) return;
    yield item;
  }
}

async function hasAccess(request: FastifyRequest): Promise<boolean> {
  try {
    if (canLoseAccess(request)) await request.authorize();
    return true;
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}

/** The admin token holds for as long as the server runs, and an agent's call checks its token itself. */
function canLoseAccess({ caller }: Partial<FastifyRequest>): boolean {
  return Boolean(caller?.token);
}
