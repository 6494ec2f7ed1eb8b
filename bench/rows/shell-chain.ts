import { equal } from 'node:assert/strict';
import { once } from 'node:events';
import { startBare } from '../bare/start.ts';
import { connectTo } from '../database.ts';
import { type Contender, race, ratios } from '../race.ts';
import { addRepository } from '../repository.ts';
import type { Bench, Row } from '../row.ts';
import { type Server, startServer } from '../server.ts';
import { launchingShell, shellBlueprint } from '../shell-grains.ts';

const GRAINS = 50;

export const row: Row = {
  title: 'A chain of 50 no-op shell grains',
  async *measure(bench) {
    const server = await startServer(bench);
    await addRepository(bench, server, { 'blueprints/chain.yaml': shellBlueprint(GRAINS, 'chain') });
    const timings = await race(
      [launchingShell(server, 'chain', GRAINS), await bareChain(bench, server)],
      bench.rounds,
    );
    const [ours, ...baselines] = timings;
    yield {
      name: 'launch to Active',
      details: timings.map(({ summary }) => summary),
      figures: baselines.flatMap((baseline) => ratios(ours, baseline, 3.5)),
    };
  },
};

/** On the same Postgres, in a database of its own. It has had a round to warm up in, as the server will. */
async function bareChain(bench: Bench, server: Server): Promise<Contender> {
  await (await connectTo(bench, server)).client.query('CREATE DATABASE bare');
  const { url, client } = await connectTo(bench, server, 'bare');
  await client.query('CREATE TABLE steps (exit_code int)');
  const { child } = await startBare(bench, 'queue.js', url);
  async function run(): ReturnType<Contender['run']> {
    child.send(GRAINS);
    await once(child, 'message');
    return async () => {
      equal((await client.query('DELETE FROM steps WHERE exit_code = 0')).rowCount, GRAINS);
    };
  }
  await run().then((check) => check());
  return { name: 'graphile-worker', run };
}
