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

test.each([
  ['labels=url:a:b', ['100% web']],
  ['Labels=url', ['100% web']],
  ['labels=url:&_=1700000000', []],
  ['labels=pr:7', []],
])('the paged list applies ?%s', async (query, expected) => {
  const page = await server.call('GET', `${environments}/v2?${query}`);
  expect([names(page.environment_list), page.paging_info.full_count]).toEqual([expected, expected.length]);
});

test.each([
  ['/v2?label=pr:7', 'unknown_filter'],
  ['/v2?automation=false', 'unknown_filter'],
  ['?status=Ended', 'unknown_filter'],
  ['?labels=', 'empty_filter'],
  ['/v2?labels=url&labels=', 'empty_filter'],
  ['/v2?owner_email=', 'empty_filter'],
  ['/v2?status=', 'empty_filter'],
  ['/v2?blueprint_name', 'empty_filter'],
  ['/v2?labels=:7', 'invalid_request'],
])('the list refuses %s', async (query, code) => {
  expect(await server.request('GET', environments + query)).toMatchObject({
    status: 400,
    body: { errors: [{ code }] },
  });
});

test('every list refuses a filter that it does not have', async () => {
  const { paths } = await server.call('GET', '/openapi.json');
  const [{ id }] = await server.call('GET', '/api/spaces/default/environments');
  const lists = Object.keys(paths).filter((path) =>
    /^(list|page|read.*Log)/.test(paths[path].get?.operationId),
  );
  expect(lists.length).toBeGreaterThan(20);
  for (const path of lists.filter((list) => !list.endsWith('launch_details'))) {
    const url = `${path.replace('{space}', 'default').replace('{id}', id)}?flavour=mint`;
    expect((await server.request('GET', url)).body.errors, path).toMatchObject([{ code: 'unknown_filter' }]);
  }
});

test.each([
  ['search=WE&only_favorites=false', ['web']],
  ['repository_name=other', []],
  ['sub_type=workflow', []],
])('the list of blueprints answers ?%s', async (query, expected) => {
  const listed = await server.call('GET', `${environments.replace(/environments$/, 'blueprints')}?${query}`);
  expect(listed.map(({ name }) => name)).toEqual(expected);
});
