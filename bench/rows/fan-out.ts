import { availableParallelism } from 'node:os';
import { bareAnsible } from '../bare-ansible.ts';
import { checkResults, countingBlueprint, countingPlaybook } from '../counting.ts';
import { race, ratios } from '../race.ts';
import { addRepository } from '../repository.ts';
import type { Row } from '../row.ts';
import { launching, startServer } from '../server.ts';

const GRAINS = 40;
const WIDTHS = [1, 2, 4].map((perCore) => perCore * availableParallelism());

export const row: Row = {
  title: '40 three-task grains at once',
  async *measure(bench) {
    for (const { version, bin } of bench.ansibles) {
      const server = await startServer(bench, bin);
      const repository = await addRepository(bench, server, {
        'site.yml': countingPlaybook,
        'blueprints/fan-out.yaml': countingBlueprint(GRAINS, false),
      });
      const bare = await bareAnsible(bench, { bin, repository, count: GRAINS });
      const timings = await race(
        [launching(server, 'fan-out', checkResults(GRAINS)), ...WIDTHS.map(bare.xargs)],
        bench.rounds,
      );
      const [ours, ...baselines] = timings;
      const best = baselines.reduce((a, b) => (b.wall < a.wall ? b : a));
      yield {
        name: `ansible-core ${version}`,
        details: timings.map(({ summary }) => summary),
        figures: ratios(ours, best, 0.65),
      };
    }
  },
};
