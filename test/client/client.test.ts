import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import {
  ApiError,
  createClient,
  followLog,
  streamEvents,
  waitUntilSettled,
  watchEnvironment,
} from '../../src/client/index.ts';
import { blueprint, shellGrain } from '../support/client.ts';
import { startTestServer, temporaryDirectory } from '../support/server.ts';

const worker = await startTestServer({ isolation: 'off' });
const path = { space: 'default', id: 'nothing' };

async function collect<T>(items: AsyncIterable<T>, into: T[] = []) {
  for await (const item of items) into.push(item);
  return into;
}

test('waiting, events and a log all outlast a restart of the server, with no gap or repeat', async () => {
  const { databaseUrl, secretKey, adminToken: token } = worker.options;
  const front = await startTestServer({ databaseUrl, secretKey, adminToken: token, concurrency: 0 });
  const client = createClient({ url: front.url(), token });
  const gate = `${await temporaryDirectory()}/gate`;
  const command = `echo première; until [ -e ${gate} ]; do sleep 0.05; done; echo second`;
  const space = await worker.createSpace({
    'blueprints/b.yaml': blueprint({ grains: { g: shellGrain(command) } }),
  });
  const environment = await space.launch('b');
  const ref = { space: space.name, id: environment.id };
  const [{ id: run }] = await environment.runs();

  const chunks: Uint8Array[] = [];
  const log = collect(followLog(client, { ...ref, run }), chunks);
  const events = collect(streamEvents(client, ref));
  const watched = collect(watchEnvironment(client, ref));
  const settled = waitUntilSettled(client, ref);
  await expect.poll(() => String(Buffer.concat(chunks))).toContain('première\n');
  await front.restart({ port: Number(new URL(front.url()).port) });
  await writeFile(gate, '');

  expect((await settled).details.computed_status).toBe('Active');
  expect(String(Buffer.concat(await log))).toBe(await environment.log('g'));
  expect(await environment.log('g')).toContain('second\n');
  await environment.end();
  const feed = await worker.call('GET', `/api/settings/environmentfeed?sandbox_id=${ref.id}`);
  expect((await events).map((event) => ('id' in event ? event.id : event.type))).toEqual([
    ...feed.map(({ id }) => id),
    'end',
  ]);
  expect((await watched).at(-1)?.details.computed_status).toBe('Ended');
});

test("a refusal carries its status and the API's problems, and is not tried again", async () => {
  const client = createClient({ url: `${worker.url()}/`, token: worker.token });
  const error = await waitUntilSettled(client, path).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ApiError);
  expect(error).toMatchObject({ status: 404, problems: [{ code: 'environment_not_found' }] });
  await expect(collect(streamEvents(createClient({ url: worker.url() }), path))).rejects.toMatchObject({
    status: 401,
  });
});

test("a proxy's page, a reply that breaks off and a lost connection are the same type of error", async () => {
  const standIn = createServer(({ url = '', socket }, response) => {
    if (url.includes('/environments/')) return socket.destroy();
    if (url === '/readyz') return response.writeHead(200).write('{', () => socket.destroy());
    response.writeHead(url === '/healthz' ? 200 : 502, { 'content-type': 'text/html' }).end('<html>');
  }).listen(0, '127.0.0.1');
  await once(standIn, 'listening');
  onTestFinished(() => void standIn.close());
  const client = createClient({ url: `http://127.0.0.1:${(standIn.address() as AddressInfo).port}` });
  const failure = (status: number, code: string) => ({ name: 'ApiError', status, problems: [{ code }] });

  await expect(client.GET('/healthz')).rejects.toMatchObject(failure(200, 'unexpected_reply'));
  await expect(client.GET('/api/spaces')).rejects.toMatchObject(failure(502, 'unexpected_reply'));
  await expect(client.GET('/readyz')).rejects.toMatchObject(failure(0, 'server_unreachable'));
  await expect(waitUntilSettled(client, path, { patienceMs: 1 })).rejects.toMatchObject(
    failure(0, 'server_unreachable'),
  );
  const stop = new AbortController();
  const waiting = waitUntilSettled(client, path, {
    signal: stop.signal,
    onConnection: () => stop.abort('enough'),
  });
  await expect(waiting).rejects.toBe('enough');
});

test('an integer too long for a JavaScript number arrives as text, with every digit', async () => {
  const space = await worker.createSpace({
    'blueprints/b.yaml': `spec_version: 2
inputs: { ids: { type: list, default: [123456789012345678901, 7, 0.5, 'a "12345678901234567890"'] } }
outputs: { ids: { value: '{{ .inputs.ids }}' } }
grains: { g: ${JSON.stringify(shellGrain('true'))} }`,
  });
  const environment = await space.launch('b');
  await environment.settled();

  const client = createClient({ url: worker.url(), token: worker.options.adminToken });
  const { data } = await client.GET('/api/spaces/{space}/environments/{id}/outputs', {
    params: { path: { space: space.name, id: environment.id } },
  });
  expect(data).toEqual({ ids: ['123456789012345678901', 7, 0.5, 'a "12345678901234567890"'] });
});
