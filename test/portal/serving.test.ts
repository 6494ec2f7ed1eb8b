import { expect, test } from 'vitest';
import { blueprint, shellGrain } from '../support/client.ts';
import { startTestServer } from '../support/server.ts';

const server = await startTestServer();
const get = (path: string) => fetch(server.url() + path);

test('the page is public at every deep link, is never kept, and names only hashed files that are', async () => {
  const page = await get('/');
  const html = await page.text();
  expect(page.headers.get('cache-control')).toBe('no-cache');
  for (const path of ['/spaces/a.b/environments/x?grain=y', '/login', '/spaces', '/account/parameters'])
    expect(await (await get(path)).text()).toBe(html);
  expect(html).not.toMatch(/<script(?![^>]* src=)|<style/);

  const files = [...html.matchAll(/(?:src|href)="([^"]+)"/g)].map(([, file]) => file);
  expect(files).toHaveLength(3);
  for (const file of files) {
    expect(file).toMatch(/^\/assets\/.+-[\w-]{8}\.\w+$/);
    expect((await get(file)).headers.get('cache-control')).toBe('public, max-age=31536000, immutable');
  }
});

test.each([
  ['/api/nothing', 401],
  ['/nothing', 404],
  ['/assets/gone-12345678.js', 404],
  ['/assets/..%2Findex.html', 400],
])('%s is an error in JSON, not the page', async (path, status) => {
  const reply = await get(path);
  expect([reply.status, reply.headers.get('content-type')]).toEqual([
    status,
    expect.stringContaining('json'),
  ]);
});

test("a form gets a parameter's values as choices, unless they are secret", async () => {
  const input = (name: string) => ({ type: 'parameter', 'parameter-name': name });
  const space = await server.createSpace({
    'blueprints/app.yaml': blueprint({
      inputs: { open: input('Open'), hidden: input('hidden') },
      grains: { a: shellGrain('true') },
    }),
  });
  await server.call('POST', `${space.path}/settings/parameters`, { name: 'open', value: 'a, b' });
  await server.call('POST', `${space.path}/settings/parameters`, {
    name: 'hidden',
    value: 'c, d',
    sensitive: true,
  });
  expect((await server.call('GET', `${space.path}/catalog/app`)).details.inputs).toMatchObject([
    { allowed_values: ['a', 'b'], sensitive: false },
    { allowed_values: [], possible_values: [], sensitive: true },
  ]);
});
