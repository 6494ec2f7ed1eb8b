import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { createRuntime } from '../../src/agent/runtime.ts';
import { createSlots } from '../../src/agent/slots.ts';
import { type AgentApi, Unavailable } from '../../src/protocol/api.ts';
import { blueprint, shellGrain } from '../support/client.ts';
import { startTestServer, temporaryDirectory } from '../support/server.ts';
import { standInFor } from '../support/stand-in.ts';

/** Launches a chain, whose first grain is under way until `release`. */
async function startChain() {
  const server = await startTestServer({ concurrency: 1 });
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
  return { space, chain, release: () => writeFile(gate, '') };
}

test('with no slot to spare, a run that was waiting goes before the next of the chain', async () => {
  const { space, chain, release } = await startChain();
  const single = await space.launch('single');
  await release();
  await Promise.all([chain.settled(), single.settled()]);
  const [[only], [, b]] = await Promise.all([single.runs(), chain.runs()]);
  expect(Date.parse(only.finished_at)).toBeLessThanOrEqual(Date.parse(b.started_at));
});

/** Gives a launched chain of two to an agent whose line to the server has these faults. */
async function runChainThrough(faults: (api: AgentApi) => Partial<AgentApi>) {
  const server = await startTestServer({ concurrency: 0 });
  const grains = { a: shellGrain('echo printed'), b: shellGrain('true', { dependsOn: 'a' }) };
  const space = await server.createSpace({ 'blueprints/chain.yaml': blueprint({ grains }) });
  const chain = await space.launch('chain');
  const api = await standInFor(server).apiOf('default');
  const log = pino({ level: 'silent' });
  const runtime = await createRuntime({ ...server.options, warm: false }, log);
  const claiming = createSlots({ ...api, ...faults(api) }, runtime, 2, () => [], log).start();
  await chain.settled();
  await claiming.stop();
  return chain;
}

/** Every other call goes through, but its reply is lost. */
function losingReplies(call) {
  let calls = 0;
  return async (...args) => {
    const reply = await call(...args);
    if (calls++ % 2 === 0) throw new Unavailable('The reply was lost.');
    return reply;
  };
}

test('a run whose claim or result got no reply is executed once', async () => {
  const chain = await runChainThrough((api) => ({
    claim: losingReplies((request, signal) => api.claim(request, signal)),
    forRun: (token) => ({
      ...api.forRun(token),
      finish: losingReplies((result) => api.forRun(token).finish(result)),
    }),
  }));
  expect(await chain.runs()).toMatchObject([{ status: 'succeeded' }, { status: 'succeeded' }]);
  expect((await chain.log('a')).match(/^printed$/gm)).toHaveLength(1);
});

test('a run whose result cannot be stored keeps its log', async () => {
  const chain = await runChainThrough((api) => ({
    forRun: (token) => ({
      ...api.forRun(token),
      finish: (result) =>
        result.status === 'succeeded'
          ? Promise.reject(new Error('unforeseen'))
          : api.forRun(token).finish(result),
    }),
  }));
  const [run] = await chain.runs();
  expect(run).toMatchObject({ status: 'failed', error: { code: 'internal_error' } });
  expect(await chain.log('a')).toMatch(/^printed$/m);
});
