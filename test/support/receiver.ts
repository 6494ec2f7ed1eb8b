import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** A webhook's other end on loopback, until the test ends. While it is down it keeps its port, and drops each connection. */
export async function startReceiver(answer: (reply: ServerResponse) => unknown = (reply) => reply.end()) {
  const calls: { headers: IncomingHttpHeaders; text: string; body }[] = [];
  const state = { down: false, connections: 0 };
  const server = createServer(async (request, reply) => {
    const sent = await text(request);
    calls.push({ headers: request.headers, text: sent, body: JSON.parse(sent) });
    answer(reply);
  });
  server.on('connection', (socket) => {
    state.connections++;
    if (state.down) socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  const url = `http://127.0.0.1:${String((server.address() as AddressInfo).port)}/hook`;
  return { url, calls, state, events: () => calls.map(({ body }) => body.EventType) };
}
