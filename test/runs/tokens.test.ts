import { beforeAll, describe, expect, test } from 'vitest';
import type { RunApi } from '../../src/protocol/api.ts';
import { ansibleGrain, blueprint } from '../support/client.ts';
import { startTestServer } from '../support/server.ts';
import { type HeldRun, standInFor } from '../support/stand-in.ts';

const server = await startTestServer({ concurrency: 0 });
let agent: ReturnType<typeof standInFor>;
/** A run of another space, which has written all that a run can write. */
let theirs: HeldRun;

async function startRun(content: string) {
  const grains = { a: ansibleGrain('site.yaml') };
  const space = await server.createSpace({
    'blueprints/one.yaml': blueprint({ grains }),
    'site.yaml': content,
  });
  return agent.claim((await (await space.launch('one')).runs())[0].id);
}

const treeOf = (run: HeldRun) => Object.values(run.trees)[0].id;

async function read(source: AsyncIterable<Uint8Array>) {
  let length = 0;
  for await (const chunk of source) length += chunk.length;
  return length;
}

/** Each call, made in the name of `who` and for the tree `tree`. */
const CALLS: Record<keyof RunApi, (api: RunApi, who: string, tree: string) => Promise<unknown>> = {
  renew: (api) => api.renew(600),
  waitForCancel: (api) => api.waitForCancel(AbortSignal.timeout(200)),
  appendOutput: (api, who) => api.appendOutput({ offset: 0, data: Buffer.from(who) }),
  report: (api, who) =>
    api.report({
      tasks: { offset: 0, items: [] },
      hostKeys: [{ host: who, type: 'ssh-ed25519', key: who }],
      secrets: [`secret of ${who}`],
      deployment: { record: { who }, sequence: 1 },
      workspacePath: `/${who}/runs/0`,
    }),
  fetchSource: (api, _who, tree) => read(api.fetchSource(tree)),
  loadState: (api) => api.loadState(),
  saveState: (api, who) => api.saveState({ state: who, sequence: 1 }),
  claimState: (api, who) => api.claimState({ keys: [who], isShared: false }),
  checkPolicies: async (api) => (await api.checkPolicies('{}')).refusal,
  finish: (api) => api.finish({ status: 'succeeded' }),
};
const NAMES = Object.keys(CALLS) as (keyof RunApi)[];

/** Every row, in any table, that names their run, its operation or its environment. */
async function theirRows() {
  const tables = await server.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
  const [{ operation_id }] = await server.sql(`SELECT operation_id FROM runs WHERE id = '${theirs.id}'`);
  const all = tables.map(({ tablename }) => `SELECT t::text FROM ${tablename} t`).join(' UNION ALL ');
  return server.sql(
    `SELECT * FROM (${all}) rows WHERE t ~ '${theirs.id}|${theirs.environmentId}|${operation_id}' ORDER BY t`,
  );
}

describe.each(['in-process', 'http'] as const)('on the transport %s', (transport) => {
  beforeAll(async () => {
    agent = standInFor(server, transport);
    theirs = await startRun('# theirs');
    for (const name of NAMES.filter((each) => each !== 'finish'))
      await CALLS[name](theirs.api, `theirs${transport.length}`, treeOf(theirs));
  });

  test('the list above has every call', () => {
    expect(Object.keys(theirs.api).sort()).toEqual(NAMES.toSorted());
  });

  describe.each(NAMES)('%s', (name) => {
    test("reads and changes nothing of another run, with a run's own token or one that is pieced together", async () => {
      const ours = await startRun(`# ${name}`);
      const before = await theirRows();
      const call = (api: RunApi) =>
        CALLS[name](api, name + transport.length, treeOf(theirs)).catch((error) => error.problems[0].code);

      const expected = { renew: 'running', waitForCancel: false, fetchSource: 'tree_not_found' }[
        name as string
      ];
      expect(await call(ours.api)).toBe(expected);
      for (const token of [ours.token.replace(ours.id, theirs.id), theirs.id, `${theirs.id}.`, ''])
        expect(await call((await agent.apiOf('default')).forRun(token))).toBe(
          name === 'renew' ? 'closed' : 'invalid_run_token',
        );
      expect(await theirRows()).toEqual(before);
    });
  });

  test('a result that comes after the run was given up is refused, and one that is repeated is not', async () => {
    const { id, api } = await startRun('# late');
    await api.finish({ status: 'failed' });
    await api.finish({ status: 'failed' });
    await server.sql(`UPDATE runs SET stopped_by = now() + interval '1 hour' WHERE id = '${id}'`);
    await expect(api.finish({ status: 'failed' })).rejects.toThrow('The run has closed.');
  });

  test('a closed run may only hand in state, which is kept apart', async () => {
    const ours = await startRun('# closed');
    expect(await read(ours.api.fetchSource(treeOf(ours)))).toBeGreaterThan(0);
    await ours.api.finish({ status: 'failed' });
    for (const name of [
      'appendOutput',
      'report',
      'fetchSource',
      'loadState',
      'claimState',
      'checkPolicies',
    ] as const)
      await expect(CALLS[name](ours.api, 'late', treeOf(ours))).rejects.toThrow('The run has closed.');
    await ours.api.saveState({ state: 'late', sequence: 1 });
    expect(await server.sql(`SELECT recovery FROM states WHERE run_id = '${ours.id}'`)).toEqual([
      { recovery: true },
    ]);
  });

  test("an agent can neither claim nor recover another agent's run", async () => {
    const before = await theirRows();
    const other = await agent.apiOf('other');
    await expect(other.recover({ runId: theirs.id, state: 'mine', processesStopped: true })).rejects.toThrow(
      "another agent's",
    );
    expect(await agent.claimNext('other', { key: theirs.token.split('.')[1] })).toBeUndefined();
    expect(await theirRows()).toEqual(before);
  });

  test('the server checks what an agent sends', async () => {
    const { api } = await startRun('# checked');
    const output = (data: string, supplied: boolean) => ({
      outputs: { it: { data, supplied, sensitive: false } },
    });
    await expect(
      api.finish({ status: 'succeeded', outputs: output('x'.repeat(2 ** 20), true) }),
    ).rejects.toThrow('1 MiB');
    await expect(api.finish({ status: 'succeeded', outputs: output('{{ code }}', false) })).rejects.toThrow(
      'supplied',
    );
    await expect(api.appendOutput({ offset: -1, data: Buffer.alloc(1) })).rejects.toThrow('offset');
  });

  test('a write that arrives late undoes no later one', async () => {
    const { api, id } = await startRun('# late');
    const stored = async () =>
      (
        await server.sql(
          `SELECT deployment FROM grains WHERE environment_id = (SELECT environment_id FROM runs WHERE id = '${id}')`,
        )
      )[0];
    await api.saveState({ state: 'newer', sequence: 2 });
    await api.saveState({ state: 'older', sequence: 1 });
    expect(await api.loadState()).toBe('newer');
    await api.report({ deployment: { record: 'newer', sequence: 2 } });
    const newer = await stored();
    await api.report({ deployment: { record: 'older', sequence: 1 } });
    expect([await stored(), newer.deployment]).toEqual([newer, expect.any(String)]);

    for (const offset of [0, 1, 0, 3]) await api.appendOutput({ offset, data: Buffer.from('abc') });
    expect(await server.sql(`SELECT FROM log_chunks WHERE run_id = '${id}'`)).toHaveLength(2);

    await api.finish({ status: 'failed' });
    await api.saveState({ state: 'older', sequence: 1 });
    expect(await server.sql(`SELECT recovery FROM states WHERE run_id = '${id}'`)).toEqual([
      { recovery: false },
    ]);
  });
});
