import { ok } from 'node:assert/strict';
import { connectTo } from '../database.ts';
import { addMember, compareReads, copyEnvironment, LOAD } from '../history.ts';
import type { Contender } from '../race.ts';
import { addRepository } from '../repository.ts';
import { requesting } from '../requests.ts';
import type { Bench, Row } from '../row.ts';
import { launch, SPACE, startServer } from '../server.ts';
import { shellBlueprint } from '../shell-grains.ts';

const RESULTS_OF_RUN = 10;
const NIGHT_MS = 8 * 3_600_000;

export const row: Row = {
  title: '1,000,000 stored task results against 10,000',
  async *measure(bench) {
    yield await compareReads(bench, await readsOf(bench, 10_000), await readsOf(bench, 1_000_000));
  },
};

/** The reads that are timed, on a server that has stored that many task results, each of them a change. */
async function readsOf(bench: Bench, results: number) {
  const server = await startServer(bench);
  await addRepository(bench, server, { 'blueprints/one.yaml': shellBlueprint(1, 'chain') });
  await launch(server, 'one');
  const { client } = await connectTo(bench, server);
  await copyEnvironment(client, results / RESULTS_OF_RUN);
  await client.query(`
    INSERT INTO changes (run_id, space_id, environment_id, actor, at, target, summary)
    SELECT r.id, space_id, e.id, owner_email, e.started_at + n * interval '1 second',
      'web' || abs(hashtext(e.id || n)) % 50, 'Task ' || n
    FROM environments e JOIN runs r ON r.environment_id = e.id, generate_series(1, ${RESULTS_OF_RUN}) n
    ORDER BY e.started_at, n;
    INSERT INTO task_batches (run_id, "offset", tasks)
    SELECT run_id, 0, json_agg(json_build_object('host', target, 'task', summary, 'changed', true))
    FROM changes GROUP BY run_id`);
  await client.query('VACUUM ANALYZE');

  const night = `from=${new Date(Date.now() - NIGHT_MS).toISOString()}`;
  const read = (query: string, token = server.token): Contender =>
    requesting<{ changes: unknown[] }>(
      `${results} stored`,
      { ...LOAD, token, url: `${server.url}${SPACE}/changes?${query}` },
      ({ changes }) => ok(changes.length > 0),
    );
  const member = await addMember(server);
  return {
    'last night': read(night),
    'last night, one host': read(`${night}&target=web7`),
    'last night, as a member': read(`${night}&take=10`, member),
    'one actor': read('actor=user7@example.com'),
    'one environment': read('environment_id=e500'),
    'all, as a member': read('', member),
  };
}
