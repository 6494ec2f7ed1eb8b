import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { createRuntime } from '../../src/agent/runtime.ts';
import { createSlots } from '../../src/agent/slots.ts';
import { blueprint, shellGrain } from '../support/client.ts';
import { startTestServer, temporaryDirectory } from '../support/server.ts';
import { standInFor } from '../support/stand-in.ts';

/** Launches a chain, whose first grain is under way until `release`. */
async function startChain(concurrency: number) {
  const server = await startTestServer({ concurrency });
  const gate = join(await temporaryDirectory(), 'open');
  const grains = {
    a: shellGrain(`until test -e ${gate}; do sleep 0.02; done`),
    b: shellGrain('true', { dependsOn: 'a' }),
    c: shellGrain('true', { dependsOn: 'b' }),
  };
  const space = await server.createSpace({
    'blueprints/chain.yaml': blueprint({ grains }),
    'blueprints/single.yaml': blueprint({ grains: { only: shellGrain('true') } }),
  });
  const chain = await space.launch('chain');
  await expect.poll(chain.runs).toMatchObject([{ status: 'running' }]);
  return { server, space, chain, release: () => writeFile(gate, '') };
}

test('with a slot to spare, a chain needs no job after its first', async () => {
  const { server, chain, release } = await startChain(2);
  await server.sql('ALTER TABLE graphile_worker._private_jobs ADD CHECK (false) NOT VALID');
  await release();
  expect((await chain.settled()).computed_status).toBe('Active');
});

test('with none, a run that was waiting goes before the next of the chain', async () => {
  const { space, chain, release } = await startChain(1);
  const single = await space.launch('single');
  await release();
  await Promise.all([chain.settled(), single.settled()]);
  const [[only], [, b]] = await Promise.all([single.runs(), chain.runs()]);
  expect(Date.parse(only.finished_at)).toBeLessThanOrEqual(Date.parse(b.started_at));
});

/** Gives a launched chain of two to an agent whose gateway has these faults. */
async function runChainThrough(faults: (gateway: Gateway) => Partial<Gateway>) {
  const server = await startTestServer({ concurrency: 0 });
  const grains = { a: shellGrain('echo printed'), b: shellGrain('true', { dependsOn: 'a' }) };
  const space = await server.createSpace({ 'blueprints/chain.yaml': blueprint({ grains }) });
  const chain = await space.launch('chain');
  const { gateway } = standInFor(server);
  const log = pino({ level: 'silent' });
  const runtime = await createRuntime({ ...server.options, warm: false }, log);
  const faulty = { ...gateway, ...faults(gateway) };
  const slots = createSlots(faulty, runtime, 2, () => ({ agent: 'default', lacking: [] }), log);
  await slots.occupy((await chain.runs())[0].id);
  return chain;
}

test('a run that was handed on with no reply is found again, even after the lease of the one before is lost', async () => {
  let renew: () => void;
  const chain = await runChainThrough((gateway) => ({
    watch(run, listener) {
      renew = listener;
      return gateway.watch(run, listener);
    },
    async finish(run, result, taker) {
      if (!(await gateway.finish(run, result, taker))) return undefined;
      renew();
      throw new Error('Connection terminated');
    },
  }));
  expect(await chain.runs()).toMatchObject([{ status: 'succeeded' }, { status: 'succeeded' }]);
});

test('it is also found when every attempt to close the one before seems to fail', async () => {
  const chain = await runChainThrough((gateway) => ({
    async finish(run, result, taker) {
      await gateway.finish(run, result, taker);
      throw new Error('unforeseen');
    },
  }));
  expect(await chain.runs()).toMatchObject([{ status: 'succeeded' }, { status: 'succeeded' }]);
});

test('a run whose result cannot be stored keeps its log', async () => {
  const chain = await runChainThrough((gateway) => ({
    finish: (run, result, taker) =>
      result.status === 'succeeded'
        ? Promise.reject(new Error('unforeseen'))
        : gateway.finish(run, result, taker),
  }));
  const [run] = await chain.runs();
  expect(run).toMatchObject({ status: 'failed', error: { code: 'internal_error' } });
  expect(await chain.log('a')).toMatch(/^printed$/m);
});
