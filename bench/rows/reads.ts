import { equal } from 'node:assert/strict';
import { startBare } from '../bare/start.ts';
import { connectTo } from '../database.ts';
import { race } from '../race.ts';
import { addRepository } from '../repository.ts';
import { requesting } from '../requests.ts';
import type { Row } from '../row.ts';
import { launch, SPACE, startServer } from '../server.ts';
import { shellBlueprint } from '../shell-grains.ts';

const GRAINS = 10;
const LOAD = { count: 3000, connections: 32 };

export const row: Row = {
  title: 'Reading a 10-grain environment under load',
  async *measure(bench) {
    // The limiter still counts each request, but the default would cap what is measured.
    const server = await startServer(bench, undefined, { GRAINYARD_RATE_LIMIT: '1000000' });
    await addRepository(bench, server, { 'blueprints/chain.yaml': shellBlueprint(GRAINS, 'chain') });
    const id = await launch(server, 'chain');
    const { greeting: bareUrl } = await startBare(bench, 'route.ts', (await connectTo(bench, server)).url);

    const ours = requesting<{ details: { state: { grains: unknown[] } } }>(
      'Grainyard',
      { ...LOAD, url: `${server.url}${SPACE}/environments/${id}`, token: server.token },
      ({ details }) => equal(details.state.grains.length, GRAINS),
    );
    const bare = requesting<{ id: string }>(
      'Fastify and Prisma',
      { ...LOAD, url: `${bareUrl}/environments/${id}` },
      (reply) => equal(reply.id, id),
    );
    // `race` warms up only the first.
    await bare.run();
    const timings = await race([ours, bare], bench.rounds);
    const [{ wall }, ...baselines] = timings;
    yield {
      name: `${LOAD.count} requests over ${LOAD.connections} connections`,
      details: timings.map(({ summary, wall }) => `${summary}   ${(LOAD.count / wall).toFixed(0)} a second`),
      figures: baselines.map((baseline) => ({
        name: `Grainyard / ${baseline.name}, requests a second`,
        value: baseline.wall / wall,
        atLeast: 0.3,
      })),
    };
  },
};
