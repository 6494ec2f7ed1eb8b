import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** Terraform's `http` backend, until the test ends. `held` has the states by path. */
export async function startBackend() {
  const backend = { held: new Map<string, string>(), refusesWrites: false, url: '' };
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      const { held, refusesWrites } = backend;
      const path = request.url ?? '';
      if (request.method === 'GET') return response.writeHead(held.has(path) ? 200 : 404).end(held.get(path));
      if (!refusesWrites) held.set(path, body);
      return response.writeHead(refusesWrites ? 403 : 200).end();
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  backend.url = `http://127.0.0.1:${String((server.address() as AddressInfo).port)}`;
  return backend;
}
