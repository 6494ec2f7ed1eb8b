import { equal, ok } from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { peakSize } from '../memory.ts';
import { addRepository } from '../repository.ts';
import type { Row } from '../row.ts';
import { type Server, SPACE, startServer } from '../server.ts';

const PAUSE_MS = 10;

interface Details {
  computed_status: string;
  state: { errors: { code: string }[] };
}

const shell = (command: string | object, more = {}) => ({
  kind: 'shell',
  spec: { activities: { deploy: { commands: [command] }, destroy: { commands: ['true'] } }, ...more },
});
const many = (count: number, grain: object) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`g${index}`, grain]));
const readers = (count: number, value: string) => many(count, shell('true', { inputs: { value } }));
const LARGE_INPUT = { text: 'x'.repeat(3_000_000) };

const REQUESTS = [
  {
    name: 'a plan of 1,000 grains that each loop 150,000 times',
    route: 'plans',
    grains: many(1000, shell('true {% for i in (1..150000) %}{% endfor %}')),
  },
  {
    name: 'a launch of 20 such grains',
    grains: many(20, shell('true {% for i in (1..150000) %}{% endfor %}')),
  },
  {
    name: 'a 900 KB output that 100 grains read',
    grains: {
      big: shell({ name: 'make', command: 'export BIG=$(printf %0900000d 0)', outputs: ['BIG'] }),
      ...many(100, {
        ...shell('true', { inputs: { value: '{{ .grains.big.outputs.BIG }}' } }),
        'depends-on': 'big',
      }),
    },
  },
  {
    name: 'a 3 MB input that 30 grains read',
    inputs: LARGE_INPUT,
    grains: readers(30, '{{ .inputs.text }}'),
  },
  { name: 'a 3 MB input that 5 grains read', inputs: LARGE_INPUT, grains: readers(5, '{{ .inputs.text }}') },
  {
    name: 'a repository that starts with 40 MiB of zeros',
    grains: { count: shell('wc -c 0.img', { files: [{ source: 'bench', path: '0.img' }] }) },
  },
];

export const row: Row = {
  title: 'The heaviest requests',
  async *measure(bench) {
    const server = await startServer(bench);
    const gate = join(await bench.folder(), 'gate');
    const blueprints = REQUESTS.map(({ grains, inputs }, index) => [
      `blueprints/heavy${index}.yaml`,
      { spec_version: 2, grains, ...(inputs && { inputs: { text: {} } }) },
    ]);
    await addRepository(bench, server, {
      ...Object.fromEntries(blueprints),
      '0.img': Buffer.alloc(40 * 2 ** 20),
      'blueprints/bystander.yaml': {
        spec_version: 2,
        grains: { wait: shell(`until [ -e '${gate}' ]; do sleep 0.2; done`) },
      },
    });
    const { id } = await server.call<{ id: string }>('POST', `${SPACE}/environments`, {
      blueprint_name: 'bystander',
    });

    const details: string[] = [];
    let slowest = 0;
    for (const [index, { name, route = 'environments', inputs }] of REQUESTS.entries()) {
      const start = performance.now();
      const outcome = carryOut(server, route, { blueprint_name: `heavy${index}`, inputs });
      const wait = await slowestHealthCheck(outcome, server);
      slowest = Math.max(slowest, wait);
      const seconds = ((performance.now() - start) / 1000).toFixed(1);
      details.push(
        `${name}: ${await outcome} in ${seconds} s; /healthz ${wait.toFixed(2)} s, ${peakSize(server.pid).toFixed(0)} MB`,
      );
    }

    await writeFile(gate, '');
    const bystander = await settle(server, id);
    yield {
      name: 'one after the other, beside a run that waits',
      details,
      figures: [
        { name: 'slowest /healthz, seconds', value: slowest, atMost: 1 },
        { name: 'peak server memory, MB', value: peakSize(server.pid), atMost: 600 },
        { name: 'other runs interrupted', value: bystander.state.errors.length, atMost: 0 },
      ],
    };
  },
};

/** An environment that is accepted is also read and ended. Says what came of the request. */
async function carryOut(server: Server, route: string, body: object): Promise<string> {
  const response = await fetch(`${server.url}${SPACE}/${route}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${server.token}` },
    body: JSON.stringify(body),
  });
  const { id, errors } = (await response.json()) as { id: string } & Details['state'];
  if (response.status === 422) return `refused with ${errors.at(-1)?.code}`;
  equal(response.status, 202, JSON.stringify(errors));

  const { computed_status: status, state } = await settle(server, id);
  ok(
    state.errors.every(({ code }) => code === 'values_too_large'),
    JSON.stringify(state.errors[0]),
  );
  await server.call('DELETE', `${SPACE}/environments/${id}`);
  equal((await settle(server, id)).computed_status, 'Ended');
  return state.errors.length > 0 ? `${state.errors.length} grains refused with values_too_large` : status;
}

async function settle(server: Server, id: string): Promise<Details> {
  return (await server.call<{ details: Details }>('GET', `${SPACE}/environments/${id}?wait=100`)).details;
}

async function slowestHealthCheck(work: Promise<unknown>, { url }: Server): Promise<number> {
  let slowest = 0;
  do {
    const start = performance.now();
    const response = await fetch(`${url}/healthz`);
    ok(response.ok, await response.text());
    slowest = Math.max(slowest, (performance.now() - start) / 1000);
  } while (await Promise.race([work.then(() => false), delay(PAUSE_MS, true)]));
  return slowest;
}
