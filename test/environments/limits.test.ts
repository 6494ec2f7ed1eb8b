import { expect, test } from 'vitest';
import { blueprint, shellGrain } from '../support/client.ts';
import { startTestServer } from '../support/server.ts';

const server = await startTestServer();

test('a repository whose first file is 40 MiB of zeros deploys', async () => {
  const files = [{ source: 'assets', path: '0.img' }];
  const space = await server.createSpace({
    '0.img': Buffer.alloc(40 * 2 ** 20),
    'blueprints/zeros.yaml': blueprint({ grains: { count: shellGrain('wc -c 0.img', { files }) } }),
  });
  const environment = await space.launch('zeros');
  expect((await environment.settled()).computed_status).toBe('Active');
  expect(await environment.log('count')).toContain('41943040 0.img');
});

const many = (count: number, grain: object) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`g${String(index)}`, grain]));
const looping = (turns: number) => shellGrain(`true {% for i in (1..${String(turns)}) %}{% endfor %}`);
const reading = (value: string, dependsOn?: string) => shellGrain('true', { inputs: { value }, dependsOn });

async function plan(fields: object, inputs = {}) {
  const space = await server.createSpace({ 'blueprints/app.yaml': blueprint(fields) });
  const { body } = await server.request('POST', `${space.path}/plans`, { blueprint_name: 'app', inputs });
  return body.errors?.map(({ code }) => code) ?? 'accepted';
}

test('the work of a request is counted in steps, over all of its grains and outputs', async () => {
  const output = { value: '{% for i in (1..150000) %}{% endfor %}' };
  expect(await plan({ grains: many(5, looping(20_000)) })).toBe('accepted');
  expect(await plan({ grains: many(1000, looping(150_000)) })).toEqual(['too_much_work']);
  expect(await plan({ grains: many(1, looping(1)), outputs: many(1000, output) })).toEqual(['too_much_work']);
});

test('a large input that many grains read is refused', async () => {
  const fields = { inputs: { text: {} }, grains: many(30, reading('{{ .inputs.text }}')) };
  expect(await plan(fields, { text: 'x'.repeat(3_000_000) })).toEqual(['values_too_large']);
});

test('a large output fails the readers beyond the limit, and costs the readers of its neighbours nothing', async () => {
  const big = shellGrain({
    name: 'make',
    command: 'export SMALL=1 BIG=$(printf %0900000d 0)',
    outputs: ['BIG', 'SMALL'],
  });
  const readers = (name: string) =>
    blueprint({ grains: { big, ...many(30, reading(`{{ .grains.big.outputs.${name} }}`, 'big')) } });
  const space = await server.createSpace({
    'blueprints/big.yaml': readers('BIG'),
    'blueprints/small.yaml': readers('SMALL'),
  });

  const small = await space.launch('small');
  expect((await small.settled()).computed_status).toBe('Active');
  expect(
    await server.sql(`SELECT FROM grains WHERE environment_id = '${small.id}' AND length(scope) > 9999`),
  ).toEqual([]);

  const large = await space.launch('big');
  const { errors } = (await large.settled()).state;
  expect(new Set(errors.map(({ code }) => code))).toEqual(new Set(['values_too_large']));
  expect((await large.end()).computed_status).toBe('Ended');
});

test('a condition compares an untyped input with a boolean or a number', async () => {
  const when = '{% if .inputs.flag == true and .inputs.n == 3 %}true{% else %}false{% endif %}';
  const space = await server.createSpace({
    'blueprints/app.yaml': blueprint({
      inputs: { flag: {}, n: { default: 3 } },
      grains: { app: { ...shellGrain('true'), when } },
    }),
  });
  const environment = await space.launch('app', { flag: true });
  await environment.settled();
  expect(await environment.runs()).toMatchObject([{ status: 'succeeded' }]);
});
