import { beforeAll, expect, test } from 'vitest';
import { ansibleGrain, blueprint } from '../support/client.ts';
import { startTestServer, type TestServer } from '../support/server.ts';
import { standInFor } from '../support/stand-in.ts';

const app = (more = {}) =>
  blueprint({
    inputs: { size: { default: 'small' } },
    outputs: { size: { value: '{{ .grains.web.outputs.size }}' } },
    grains: {
      web: {
        ...ansibleGrain('site.yaml', { inputs: [{ size: '{{ .inputs.size }}' }], outputs: ['size'] }),
        ...more,
      },
    },
  });

let server: TestServer;
let space: Awaited<ReturnType<TestServer['createSpace']>>;
let agent: ReturnType<typeof standInFor>;

beforeAll(async () => {
  server = await startTestServer({ concurrency: 0 });
  agent = standInFor(server);
  space = await server.createSpace({
    'blueprints/app.yaml': app(),
    'blueprints/gated.yaml': app({ approvals: { channels: [{ type: 'user', users: 'dev@example.com' }] } }),
    'site.yaml': '',
  });
});

const read = ({ path }, query = '') => server.request('GET', `${path}/outputs${query}`);
const conflict = (code: string) => ({ status: 409, body: { errors: [{ code }] } });

test('outputs are a conflict during a launch or an update, and ?wait gives the new ones', async () => {
  const environment = await space.launch('app');
  for (const size of ['small', 'large']) {
    const waiting = read(environment, '?wait=100');
    expect(await read(environment)).toMatchObject(conflict('not_settled'));
    expect(await read(environment, '?wait=0.01')).toMatchObject(conflict('not_settled'));
    await agent.work(environment);
    expect(await waiting).toMatchObject({ status: 200, body: { size } });
    await server.call('POST', `${environment.path}/update_v2`, { inputs: { size: 'large' } });
  }
});

test('outputs are a conflict while an approval is awaited, and after an end that came first', async () => {
  const environment = await space.launch('gated');
  expect(await read(environment, '?wait=100')).toMatchObject(conflict('not_settled'));
  await environment.end();
  expect(await read(environment)).toMatchObject(conflict('no_outputs'));
});

test('a failure that leaves no outputs is a conflict', async () => {
  const environment = await space.launch('app');
  await agent.work(environment, () => ({ error: { code: 'failed', message: 'It failed.' } }));
  expect(await read(environment)).toMatchObject(conflict('no_outputs'));
});
