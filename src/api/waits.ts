import type { FastifyReply } from 'fastify';
import type { Api } from './route.ts';

const LAST_WRITES_MS = 5000;

/** Gives a signal for a reply that is held open. It aborts when the client leaves, the time is up or the server closes. */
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
    open.set(reply, wait);
    reply.raw.once('close', () => {
      clearTimeout(timer);
      open.delete(reply);
      abort();
    });
    return wait.signal;
  };
}
