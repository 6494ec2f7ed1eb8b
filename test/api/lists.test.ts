import { beforeAll, expect, test } from 'vitest';
import { ansibleGrain, blueprint } from '../support/client.ts';
import { startTestServer, type TestServer } from '../support/server.ts';

let server: TestServer;
let environments: string;

beforeAll(async () => {
  server = await startTestServer({ concurrency: 0 });
  const text = blueprint({ grains: { a: ansibleGrain('site.yaml') } });
  const space = await server.createSpace({
    'blueprints/web.yaml': text,
    'blueprints/db.yaml': text,
    'site.yaml': '',
  });
  environments = `${space.path}/environments`;
  await (await space.launch('web', {}, { environment_name: 'Old web' })).end();
  await space.launch(
    'web',
    {},
    { environment_name: '100% web', automation: true, labels: [{ key: 'url', value: 'a:b' }] },
  );
  await space.launch('db', {}, { environment_name: 'Data', owner_email: 'dba@example.com' });
  await server.call('POST', '/api/spaces/default/environments', { blueprint_name: 'static-site' });
});

const names = (items) => items.map((item) => item.details.definition.metadata.name);

test.each([
  ['', ['Data', '100% web', 'Old web']],
  ['count=1&filter=all&sandbox_name=', ['Data']],
  ['filter=my', ['100% web', 'Old web']],
  ['filter=automation', ['100% web']],
  ['active_only=True', ['Data', '100% web']],
  ['environment_name=WEB', ['100% web', 'Old web']],
  ['environment_name=%25', ['100% web']],
  ['labels=url:a:b', ['100% web']],
  ['labels=url&labels=other', []],
])('the list answers ?%s', async (query, expected) => {
  expect(names(await server.call('GET', `${environments}?${query}`))).toEqual(expected);
});

test.each([
  ['status=Ended', ['Old web']],
  ['status=ended&status=Launching&blueprint_name=web', ['100% web', 'Old web']],
  ['status=ActiveWithError', []],
  ['owner_email=dba@example.com', ['Data']],
  ['sort_by=name&sort_by_direction=asc', ['100% web', 'Data', 'Old web']],
])('the paged list answers ?%s', async (query, expected) => {
  expect(names((await server.call('GET', `${environments}/v2?${query}`)).environment_list)).toEqual(expected);
});

test('a page says where it is, and its items have an id and no grains', async () => {
  const page = await server.call('GET', `${environments}/v2?paging_info.skip=2&paging_info.take=2`);
  expect(page.paging_info).toEqual({ full_count: 3, requested_page: 2, total_pages: 2 });
  expect(page.environment_list).toMatchObject([{ id: page.environment_list[0].details.id, cost: null }]);
  expect(page.environment_list[0].details.state).not.toHaveProperty('grains');
});
