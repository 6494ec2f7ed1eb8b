import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import newman from 'newman';
import { beforeAll, expect, test } from 'vitest';
import { composeCollection } from '../../scripts/postman/collection.ts';
import { startTestServer, type TestServer } from '../support/server.ts';

const text = await readFile(new URL('../../openapi/postman-collection.json', import.meta.url), 'utf8');
let server: TestServer;

beforeAll(async () => {
  server = await startTestServer();
});

async function runMainFlow(variables: Record<string, string> = {}) {
  const values = { baseUrl: server.url(), token: server.token, ...variables };
  const { run } = await promisify(newman.run)({
    collection: JSON.parse(text),
    folder: 'Main flow',
    envVar: Object.entries(values).map(([key, value]) => ({ key, value })),
  });
  return {
    requests: run.stats.requests.total,
    failures: run.failures.map(({ source, error }) => `${source.name}: ${error.message}`),
  };
}

test('the collection is current, and has every operation: run `npm run openapi`', async () => {
  const document = await server.call('GET', '/openapi.json');
  expect(JSON.parse(text)).toEqual(composeCollection(document));
  const requests = JSON.parse(text)
    .item.slice(1)
    .flatMap(({ item }) => item);
  expect(requests).toHaveLength(Object.values(document.paths).flatMap(Object.keys).length);
});

test('the main flow passes under newman, and leaves its environment ended', async () => {
  expect(await runMainFlow()).toEqual({ requests: 8, failures: [] });
  expect(await server.call('GET', '/api/spaces/default/environments')).toMatchObject([
    { details: { computed_status: 'Ended' } },
  ]);
});

test('the main flow fails and stops when its launch is refused', async () => {
  expect(await runMainFlow({ blueprint: 'absent' })).toEqual({
    requests: 2,
    failures: [expect.stringMatching(/^List the catalog: /), expect.stringMatching(/^Launch: .*404/)],
  });
});
