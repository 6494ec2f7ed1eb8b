import { readFile } from 'node:fs/promises';
import { beforeAll, expect, test } from 'vitest';
import { startServer } from '../../src/server/server.ts';
import { startTestServer, type TestServer } from '../support/server.ts';

let server: TestServer;
let document;
const operations = () =>
  Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      path,
      method: method.toUpperCase(),
      ...operation,
    })),
  );

beforeAll(async () => {
  server = await startTestServer({ concurrency: 0 });
  document = await (await fetch(`${server.url()}/openapi.json`)).json();
});

test('the schema for editors is served without a token', async () => {
  const file = await readFile(new URL('../../schema/blueprint.schema.json', import.meta.url), 'utf8');
  expect(await (await fetch(`${server.url()}/blueprint.schema.json`)).json()).toEqual(JSON.parse(file));
});

test('openapi/openapi.json is current: run `npm run openapi`', async () => {
  expect(JSON.parse(await readFile(new URL('../../openapi/openapi.json', import.meta.url), 'utf8'))).toEqual(
    document,
  );
});

test('every operation has its own id, and never answers 201 or 204', () => {
  const ids = operations().map(({ operationId }) => operationId);
  expect(new Set(ids.filter(Boolean)).size).toBe(ids.length);
  expect(operations().filter(({ responses }) => '201' in responses || '204' in responses)).toEqual([]);
});

test('every route under /api but those for logging in refuses a missing or wrong token, and says so in the document', async () => {
  for (const { method, path, responses } of operations().filter(
    (operation) =>
      operation.path.startsWith('/api') &&
      !/\/(login|login_methods|sso\/(start|finish)|terminal\/collect)$/.test(operation.path),
  )) {
    for (const authorization of ['', `Bearer ${server.token}x`]) {
      expect((await server.request(method, path, undefined, { authorization })).status, path).toBe(401);
    }
    expect(responses).toHaveProperty('401');
  }
  expect(
    (
      await server.request('GET', '/api/spaces/', undefined, {
        authorization: `bEARER ${server.token}`,
        accept: 'text/html',
      })
    ).body,
  ).toHaveLength(1);
});

test('/docs needs no token and loads nothing from outside', async () => {
  const page = await fetch(`${server.url()}/docs`);
  const assets = [...(await page.text()).matchAll(/(?:src|href)="([^"]+)"/g)].map(
    ([, link]) => new URL(link, page.url),
  );
  expect(assets.length).toBeGreaterThan(2);
  for (const asset of assets) {
    expect(asset.origin).toBe(server.url());
    expect((await fetch(asset, { method: 'HEAD' })).status).toBe(200);
  }
});

test.each([
  ['POST', '/api/spaces', '{"name": hunter22}', 400, 'invalid_json'],
  ['POST', '/api/spaces', '[]', 400, 'invalid_request'],
  ['POST', '/api/spaces', { name: 'a/b' }, 400, 'invalid_request'],
  ['POST', '/api/spaces', `${'['.repeat(5000)}${']'.repeat(5000)}`, 400, 'body_too_deep'],
  ['POST', '/api/spaces', { name: 'x'.repeat(5 * 2 ** 20) }, 413, 'body_too_large'],
  ['GET', '/api/spaces/a%00b', undefined, 400, 'invalid_request'],
  ['GET', '/api/spaces/%E0%A4%A', undefined, 400, 'invalid_request'],
  ['GET', '/api/spaces/default/environments?count=1e99', undefined, 400, 'invalid_request'],
  ['GET', '/api/spaces/defualt', undefined, 404, 'space_not_found'],
  ['GET', '/api/environment/logs/none', undefined, 404, 'environment_not_found'],
  ['GET', '/api/nothing', undefined, 404, 'route_not_found'],
])('bad request %# gets the standard error reply', async (method, path, body, status, code) => {
  const reply = await server.request(method, path, body);
  expect(reply).toMatchObject({
    status,
    body: {
      message: expect.any(String),
      errors: [{ code, name: expect.any(String), message: expect.any(String) }],
    },
  });
  expect(reply.text).not.toContain('hunter22');
});

test("JSON is read under curl's default content type, and as PowerShell saves it", async () => {
  const form = { 'content-type': 'application/x-www-form-urlencoded' };
  expect((await server.request('POST', '/api/spaces', '{"name":"curl"}', form)).body.name).toBe('curl');
  expect(
    (await server.request('POST', '/api/spaces', Buffer.from('\uFEFF{"name":"größe"}', 'utf16le'))).body.name,
  ).toBe('größe');
});

test('a server with another secret key refuses to start', async () => {
  await expect(startServer({ ...server.options, secretKey: 'ab'.repeat(32) })).rejects.toMatchObject({
    problems: [{ code: 'wrong_secret_key' }],
  });
});
