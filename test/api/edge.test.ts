import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { get } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { beforeAll, expect, test } from 'vitest';
import { readSettings } from '../../src/cli/settings.ts';
import { startServer } from '../../src/server/server.ts';
import { blueprint, shellGrain } from '../support/client.ts';
import { addUser } from '../support/people.ts';
import { startTestServer, temporaryDirectory, type TestServer } from '../support/server.ts';

const PORTAL = 'https://portal.example.com';
const LOGIN = '/api/accounts/any/login';
/** Only a header's text, as a proxy on loopback would write it. */
const from = (host: number) => ({ 'x-forwarded-for': `192.0.2.${String(host)}` });
const times = <T>(count: number, each: (index: number) => Promise<T>) =>
  Promise.all(Array.from({ length: count }, (_, index) => each(index)));

let server: TestServer;
beforeAll(async () => {
  server = await startTestServer({ concurrency: 0, corsOrigins: [PORTAL], trustedProxies: ['127.0.0.1'] });
});

test('only a configured origin may call from a page, and it can read refusals too', async () => {
  const ask = (origin: string) =>
    server.request('OPTIONS', '/api/spaces/default', undefined, {
      ...{ origin, authorization: '' },
      'access-control-request-method': 'DELETE',
      'access-control-request-headers': 'authorization',
    });
  const allowed = await ask(PORTAL);
  expect(allowed.status).toBe(204);
  expect(Object.fromEntries(allowed.headers)).toMatchObject({
    'access-control-allow-origin': PORTAL,
    'access-control-allow-methods': expect.stringContaining('DELETE'),
    'access-control-allow-headers': 'authorization',
  });
  expect((await ask(`${PORTAL}.test`)).headers.has('access-control-allow-origin')).toBe(false);

  const refused = await server.request('GET', '/api/spaces', undefined, {
    origin: PORTAL,
    authorization: '',
  });
  expect(Object.fromEntries(refused.headers)).toMatchObject({
    'access-control-allow-origin': PORTAL,
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
    'content-security-policy': expect.stringContaining("frame-ancestors 'none'"),
  });
});

test('/docs has no inline script or style sheet, which its policy would block', async () => {
  const page = await server.request('GET', '/docs');
  expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'self';/);
  expect(page.text).toContain('<script src=');
  expect(page.text).not.toMatch(/<script(?![^>]* src=)|<style/);
});

test('a login has a small body', async () => {
  const reply = await server.request('POST', LOGIN, { email: 'a@example.com', password: 'x'.repeat(20_000) });
  expect(reply).toMatchObject({ status: 413, body: { message: expect.stringContaining('16 KiB') } });
});

const password = 'several unrelated words';
const logIn = (email: string, given: string, host: number, { to = server, cookie = '' } = {}) =>
  to.request('POST', LOGIN, { email, password: given }, { ...from(host), cookie });

test('wrong passwords stop whoever gives them, on every server and even sent at once, and nobody else', async () => {
  const second = await startTestServer({ ...server.options, dataDir: await temporaryDirectory() });
  const user = await addUser(server, {}, { password });
  const [cookie] = (await logIn(user.email, password, 1)).headers.getSetCookie()[0].split(';');

  const guesses = await times(30, (index) =>
    logIn(user.email.toUpperCase(), 'wrong', 1, { to: index % 2 ? server : second }),
  );
  expect(guesses.filter(({ status }) => status === 401)).toHaveLength(10);
  const locked = await logIn(user.email, password, 1, { cookie: 'grainyard_device=guessed' });
  expect(locked).toMatchObject({ status: 429, body: { errors: [{ code: 'rate_limited' }] } });
  expect(Number(locked.headers.get('retry-after'))).toBeGreaterThan(0);
  expect((await logIn(user.email, password, 2)).status).toBe(200);
  expect((await logIn(user.email, password, 1, { cookie })).status).toBe(200);

  await server.sql('UPDATE login_failures SET expires_at = now()');
  expect((await logIn(user.email, password, 1)).status).toBe(200);
});

test('guesses from many addresses are limited too, and leave the addresses that a user has used open', async () => {
  const { email } = await addUser(server, {}, { password });
  const statusOf = async (given: string, host: number) => (await logIn(email, given, host)).status;
  const setCount = (kind: string, count: number) =>
    server.sql(`UPDATE login_failures SET count = ${String(count)} WHERE kind = '${kind}'`);
  expect(await statusOf(password, 11)).toBe(200);
  await setCount('account', 30);
  expect([await statusOf('wrong', 12), await statusOf('wrong', 12)]).toEqual([401, 429]);
  expect(await statusOf(password, 13)).toBe(200);
  await setCount('account', 100);
  expect([await statusOf(password, 14), await statusOf(password, 11)]).toEqual([429, 200]);
  await setCount('address', 50);
  expect((await logIn('another@example.com', 'wrong', 12)).status).toBe(429);
  await server.sql('DELETE FROM login_failures');
});

test('guessing tokens closes an address to new tokens, and repeating an expired one does not', async () => {
  const as = async (token: string, host: number) =>
    (
      await server.request('GET', '/api/spaces', undefined, {
        authorization: `Bearer ${token}`,
        ...from(host),
      })
    ).status;
  expect(new Set(await times(110, () => as('expired', 3)))).toEqual(new Set([401]));
  await times(100, (index) => as(`guess-${String(index)}`, 4));
  const { token } = await addUser(server);
  expect([await as(token, 4), await as(server.token, 4), await as(token, 3)]).toEqual([429, 200, 200]);
});

test('a slow request is cut off, and a long poll that outlasts the same limit is not', async () => {
  await server.restart({ requestSeconds: 1, rateLimit: 0 });
  const space = await server.createSpace({
    'blueprints/app.yaml': blueprint({ grains: { a: shellGrain('true') } }),
  });
  const environment = await space.launch('app');
  const poll = server.request('GET', `${environment.path}?wait=100`);
  const stream = await fetch(`${server.url()}${environment.path}/events`, {
    headers: { authorization: `Bearer ${server.token}` },
  });

  const head = `POST ${LOGIN} HTTP/1.1\r\nhost: localhost\r\n`;
  const replies = [head, `${head}content-length: 50\r\n\r\n{`].map((start) => {
    const socket = connect(Number(new URL(server.url()).port), '127.0.0.1');
    socket.write(start);
    return text(socket);
  });
  for (const reply of await Promise.all(replies))
    expect(reply).toMatch(/^HTTP\/1.1 408 .*"request_too_slow"/s);

  await environment.end();
  expect((await poll).body.details.computed_status).toBe('Ended');
  expect(await stream.text()).toContain('event: end');
});

test('each token has its own rate, and no stranger chooses its address', async () => {
  const user = await addUser(server);
  await server.restart({ rateLimit: 3, trustedProxies: [], requestSeconds: 120 });
  const burst = async (path: string) =>
    (await times(20, (host) => user.request('GET', path, undefined, from(host)))).map(({ status }) => status);
  await expect.poll(() => burst('/api/spaces')).toContain(429);
  await server.call('POST', '/api/spaces', { name: 'unhindered' });
  await server.request('POST', LOGIN, { email: 'nobody@example.com', password: 'wrong' }, from(9));
  expect(await server.sql('SELECT address FROM audit_entries ORDER BY id DESC LIMIT 1')).toEqual([
    { address: '127.0.0.1' },
  ]);
});

test('it serves HTTPS from a certificate and its key, and refuses to start with half of them', async () => {
  const directory = await temporaryDirectory();
  const [tlsCert, tlsKey] = [join(directory, 'cert.pem'), join(directory, 'key.pem')];
  const request =
    'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  await execa('openssl', [...request.split(' '), '-out', tlsCert, '-keyout', tlsKey]);
  for (const half of [{ tlsCert }, { tlsCert, tlsKey: tlsCert }])
    await expect(startServer({ ...server.options, ...half })).rejects.toThrow(
      'TLS certificate and key cannot be used',
    );

  await server.restart({ tlsCert, tlsKey });
  const [reply] = await once(
    get(`${server.url()}/healthz`, { ca: await readFile(tlsCert), agent: false }),
    'response',
  );
  expect(await text(reply)).toBe('{"status":"ok"}');
});

test.each([
  { corsOrigins: '*' },
  { corsOrigins: `${PORTAL}/app` },
  { trustedProxies: '0.0.0.0/0' },
  { trustedProxies: 'proxy.internal' },
])('the setting %j is refused', (flags) => {
  expect(() => readSettings(flags, {})).toThrow('separated by commas');
});
