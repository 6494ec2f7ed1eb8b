import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { blueprint, shellGrain } from '../../support/client.ts';
import { grainyard } from '../../support/command-line.ts';
import { startTestServer } from '../../support/server.ts';

test('a wait and a followed log outlast a server that goes away between two of their calls', async () => {
  const server = await startTestServer();
  const space = await server.createSpace({
    'blueprints/it.yaml': blueprint({ grains: { it: shellGrain('echo done') } }),
  });
  const refused = new Set<string>();
  const proxy = createServer((request, reply) => {
    const { url = '', method, headers } = request;
    const call = /\/(runs|outputs)(\?|$)/.exec(url)?.[1];
    if (call && !refused.has(call)) {
      refused.add(call);
      reply.writeHead(503).end();
      return;
    }
    const onward = forward(server.url() + url, { method, headers }, (answer) =>
      answer.pipe(reply.writeHead(answer.statusCode!, answer.headers)),
    );
    reply.on('close', () => onward.destroy());
    request.pipe(onward).on('error', () => reply.destroy());
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  vi.stubEnv('GRAINYARD_TOKEN', server.token);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    proxy.close().closeAllConnections();
  });
  const remote = [
    '--url',
    `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`,
    '--space',
    space.name,
  ];

  expect(await grainyard('launch', 'it', '--name', 'first', '--wait', ...remote)).toMatchObject({ code: 0 });
  expect(await grainyard('logs', '-f', 'first', ...remote)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('done'),
  });
  expect([...refused]).toEqual(['outputs', 'runs']);
});
