import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, onTestFinished, test } from 'vitest';
import { createClient, streamEvents, waitUntilSettled } from '../../src/client/index.ts';

const path = { space: 'default', id: 'first' };

async function connect(answer: RequestListener) {
  const server = createServer(answer).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return createClient({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
}

test('a wait goes on after a 429, once its Retry-After has passed', async () => {
  const times: number[] = [];
  const client = await connect((_request, reply) => {
    if (times.push(Date.now()) === 1) reply.writeHead(429, { 'retry-after': '1' }).end('Slow down');
    else
      reply.setHeader('content-type', 'application/json').end('{"details": {"computed_status": "Active"}}');
  });
  expect((await waitUntilSettled(client, path)).details.computed_status).toBe('Active');
  expect(times[1] - times[0]).toBeGreaterThan(900);
});

test('an abort closes a stream that has outlived a garbage collection, as in any long wait', async () => {
  setFlagsFromString('--expose-gc');
  let isClosed = false;
  const client = await connect((_request, reply) =>
    reply.on('close', () => (isClosed = true)).write('data: {"id": "1"}\n\n'),
  );
  const left = new AbortController();
  const events = streamEvents(client, path, { signal: left.signal });
  await events.next();
  const next = events.next();
  for (let round = 0; round < 3; round++) await new Promise(setImmediate).then(runInNewContext('() => gc()'));
  left.abort(new Error('left'));
  await expect(next).rejects.toThrow('left');
  await expect.poll(() => isClosed).toBe(true);
});

test('a stream that breaks inside an event reports the loss, and resumes after the last whole event', async () => {
  const urls: string[] = [];
  const client = await connect(({ url = '' }, reply) => {
    if (urls.push(url) === 1)
      reply.write('data: {"id": "1"}\n\ndata: {"id"', () => setTimeout(() => reply.destroy(), 100));
    else reply.end('data: {"type": "end"}\r\n\r\n');
  });
  const seen: unknown[] = [];
  const onConnection = (lost?: { status: number }) => seen.push(lost?.status ?? 'back');
  for await (const event of streamEvents(client, path, { onConnection })) seen.push(event);
  expect(seen).toEqual([{ id: '1' }, 0, 'back', { type: 'end' }]);
  expect(urls[1]).toContain('after=1');
});
