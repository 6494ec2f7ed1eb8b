import { once, setMaxListeners } from 'node:events';
import { createServer, request as send } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';

export const REQUEST_FAULTS = [
  'request cut',
  'reply cut',
  'request delayed',
  'request repeated',
  'error page',
] as const;

type RequestFault = (typeof REQUEST_FAULTS)[number];

/** A load balancer on loopback. Like many, it keeps a request going when its client has left. */
export async function startBalancer(servers: () => string[], lateMs = 3000) {
  const planned: { fault: RequestFault; call: RegExp; done: () => void }[] = [];
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  let turn = 0;

  const server = createServer({ noDelay: true }, async (request, reply) => {
    const { method, url, headers } = request;
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    const errorPage = (status: number) =>
      reply.writeHead(status, { 'content-type': 'text/html' }).end('<h1>Sorry</h1>');
    async function forward() {
      const all = servers();
      const upstream = send(all[turn++ % all.length] + url, { method, headers, signal: closing.signal });
      const [answer] = await once(upstream.on('error', () => undefined).end(body), 'response');
      return { status: answer.statusCode, headers: answer.headers, body: await buffer(answer) };
    }
    const index = planned.findIndex(({ call }) => call.test(url));
    const { fault, done } = index < 0 ? {} : planned.splice(index, 1)[0];
    try {
      if (fault === 'request cut') return void request.socket.destroy();
      if (fault === 'error page') return void errorPage([200, 302, 403, 404, 502, 503][turn++ % 6]);
      if (fault === 'request delayed') {
        // The client is told that it failed, and tries again before this one arrives.
        errorPage(504);
        return void (await delay(lateMs).then(forward));
      }
      const answer = await forward();
      reply.writeHead(answer.status, answer.headers);
      if (fault === 'reply cut') reply.write(answer.body.subarray(0, -1), () => reply.destroy());
      else reply.end(answer.body);
      if (fault === 'request repeated') await delay(lateMs).then(forward);
    } catch {
      if (!reply.headersSent) errorPage(502);
    } finally {
      done?.();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Does that to the next such call. Resolves once it is over. */
    spoil: (fault: RequestFault, call = /./) =>
      new Promise<void>((done) => planned.push({ fault, call, done })),
    close() {
      closing.abort();
      server.close().closeAllConnections();
    },
  };
}
