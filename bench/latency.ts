import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import type { Bench } from './row.ts';

/** Gives a port on loopback that leads to `port`, with that round trip. */
export async function addLatency(bench: Bench, port: number, roundTripMs: number): Promise<number> {
  function relay(from: Socket, to: Socket): void {
    const later = (work: () => unknown): unknown => setTimeout(work, roundTripMs / 2);
    from.on('data', (data) => later(() => to.write(data)));
    from.on('close', () => later(() => to.end())).on('error', () => undefined);
  }
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port, host: '127.0.0.1', noDelay: true });
    relay(client, upstream);
    relay(upstream, client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  bench.defer(() => server.close());
  return (server.address() as AddressInfo).port;
}
