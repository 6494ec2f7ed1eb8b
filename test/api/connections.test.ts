import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, test } from 'vitest';
import { startTestServer } from '../support/server.ts';

test('a stopping server closes a connection that was never used, without waiting for it to time out', async () => {
  const server = await startTestServer({ concurrency: 0 });
  const socket = connect(Number(new URL(server.url()).port), '127.0.0.1');
  const received: Buffer[] = [];
  const closed = once(
    socket.on('data', (chunk: Buffer) => received.push(chunk)),
    'close',
  );
  await server.call('GET', '/healthz');
  await server.restart();
  await closed;
  // A time-out would have sent a 408.
  expect(received).toEqual([]);
});
