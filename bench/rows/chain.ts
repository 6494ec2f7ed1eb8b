import { bareAnsible } from '../bare-ansible.ts';
import { checkResults, countingBlueprint, countingPlaybook } from '../counting.ts';
import { race, ratios } from '../race.ts';
import { addRepository } from '../repository.ts';
import type { Row } from '../row.ts';
import { launching, startServer } from '../server.ts';

const GRAINS = 10;
const TARGET = 0.35;

export const row: Row = {
  title: 'A chain of 10 three-task grains',
  async *measure(bench) {
    for (const { version, bin } of bench.releases) {
      const server = await startServer(bench, bin);
      const repository = await addRepository(bench, server, {
        'site.yml': countingPlaybook,
        'blueprints/chain.yaml': countingBlueprint(GRAINS, true),
      });
      const bare = await bareAnsible(bench, { bin, repository, count: GRAINS });
      const timings = await race(
        [launching(server, 'chain', checkResults(GRAINS)), bare.loop, ...bare.runner],
        bench.rounds,
      );
      const [ours, ...baselines] = timings;
      yield {
        name: `ansible-core ${version}`,
        details: timings.map(({ summary }) => summary),
        figures: baselines.flatMap((baseline) =>
          ratios(ours, baseline, baseline.name === bare.loop.name ? TARGET : undefined),
        ),
      };
    }
  },
};
