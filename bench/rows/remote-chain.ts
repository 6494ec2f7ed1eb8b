import { checkResults, countingBlueprint, countingPlaybook } from '../counting.ts';
import { addLatency } from '../latency.ts';
import { type Contender, race, ratios } from '../race.ts';
import { addRepository } from '../repository.ts';
import type { Bench, Row } from '../row.ts';
import { launching, type Server, startAgent, startServer } from '../server.ts';

const GRAINS = 10;
const ROUND_TRIP_MS = 20;

export const row: Row = {
  title: `A chain of 10 three-task grains, through an agent ${ROUND_TRIP_MS} ms away`,
  async *measure(bench) {
    for (const { version, bin } of bench.ansibles) {
      const near = await startServer(bench, bin);
      const far = await startServer(bench, bin, { GRAINYARD_CONCURRENCY: '0' });
      const { token } = await far.call<{ token: string }>('POST', '/api/settings/agents', {
        name: 'default',
      });
      const port = await addLatency(bench, Number(new URL(far.url).port), ROUND_TRIP_MS);
      await startAgent(bench, bin, `http://127.0.0.1:${port}`, token);
      const [builtIn, remote] = [
        await chainOn(bench, near, 'built-in agent'),
        await chainOn(bench, far, 'remote agent'),
      ];
      // `race` warms up only the first.
      await remote.run().then((check) => check());
      const [baseline, ...others] = await race([builtIn, remote], bench.rounds);
      yield {
        name: `ansible-core ${version}`,
        details: [baseline, ...others].map(({ summary }) => summary),
        figures: others.flatMap((timing) => ratios(timing, baseline, 1.25)),
      };
    }
  },
};

async function chainOn(bench: Bench, server: Server, name: string): Promise<Contender> {
  await addRepository(bench, server, {
    'site.yml': countingPlaybook,
    'blueprints/chain.yaml': countingBlueprint(GRAINS, true),
  });
  return { ...launching(server, 'chain', checkResults(GRAINS)), name };
}
