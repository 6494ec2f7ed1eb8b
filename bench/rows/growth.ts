import { peakSize } from '../memory.ts';
import { type Contender, race, ratios } from '../race.ts';
import { addRepository } from '../repository.ts';
import type { Bench, Row } from '../row.ts';
import { startServer } from '../server.ts';
import { launchingShell, type SHAPES, shellBlueprint } from '../shell-grains.ts';

export const row: Row = {
  title: '1,000 grains against 100',
  async *measure(bench) {
    for (const shape of ['chain', 'fan-out'] as const) {
      const [small, large] = [await serve(bench, shape, 100), await serve(bench, shape, 1000)];
      // `race` warms up only the first.
      await large.run().then((check) => check());
      const [baseline, ...others] = await race([small, large], bench.rounds);
      yield {
        name: `as a ${shape}`,
        details: [
          ...[baseline, ...others].map(({ summary }) => summary),
          ...[small, large].map(
            ({ name, pid }) => `${name.padEnd(24)} peak RSS ${peakSize(pid).toFixed(0)} MB`,
          ),
        ],
        figures: [
          ...others.flatMap((timing) => ratios(timing, baseline, 12)),
          { name: 'server memory', value: peakSize(large.pid) / peakSize(small.pid), atMost: 2 },
        ],
      };
    }
  },
};

/** Each size has a server of its own, whose peak is then that size's. */
async function serve(
  bench: Bench,
  shape: keyof typeof SHAPES,
  count: number,
): Promise<Contender & { pid: number }> {
  const server = await startServer(bench);
  await addRepository(bench, server, { 'blueprints/graph.yaml': shellBlueprint(count, shape) });
  return { ...launchingShell(server, 'graph', count), name: `${count} grains`, pid: server.pid };
}
