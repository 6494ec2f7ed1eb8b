import { equal, ok } from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { peakSize, resetPeak } from '../memory.ts';
import { addRepository } from '../repository.ts';
import type { Row } from '../row.ts';
import { launch, type Server, SPACE, startServer } from '../server.ts';
import { runsOf, shellBlueprint } from '../shell-grains.ts';

const LINES = 1_000_000;
const PAUSE_MS = 10;
const TEXT = 'of a run that has a great deal to say, at the usual width';

export const row: Row = {
  title: 'A run that prints 1,000,000 lines',
  async *measure(bench) {
    const server = await startServer(bench);
    await addRepository(bench, server, {
      'blueprints/quiet.yaml': shellBlueprint(1, 'chain'),
      'blueprints/loud.yaml': shellBlueprint(1, 'chain', `seq -f 'line %.0f ${TEXT}' ${LINES}`),
    });
    const quiet = `${SPACE}/environments/${await launch(server, 'quiet')}`;
    resetPeak(server.pid);
    const before = peakSize(server.pid);
    const waits: number[] = [];
    for (let round = 0; round < bench.rounds; round++) {
      const launched = launch(server, 'loud');
      waits.push(...(await timeReadsDuring(launched, server, quiet)));
      await checkLog(server, await launched);
    }
    const peak = peakSize(server.pid);
    yield {
      name: 'printed, stored and read back',
      details: [
        `RSS ${before.toFixed(0)} MB before, ${peak.toFixed(0)} MB at most`,
        `${waits.length} reads meanwhile`,
      ],
      figures: [
        { name: 'growth of server memory, MB', value: peak - before, atMost: 100 },
        { name: 'slowest read, seconds', value: Math.max(...waits), atMost: 1 },
      ],
    };
  },
};

async function timeReadsDuring(work: Promise<unknown>, server: Server, path: string): Promise<number[]> {
  const waits: number[] = [];
  do {
    const start = performance.now();
    await server.call('GET', path);
    waits.push((performance.now() - start) / 1000);
  } while (await Promise.race([work.then(() => false), delay(PAUSE_MS, true)]));
  return waits;
}

async function checkLog(server: Server, id: string): Promise<void> {
  const [run] = await runsOf(server, { id });
  const response = await fetch(`${server.url}${SPACE}/environments/${id}/runs/${run?.id}/log`, {
    headers: { authorization: `Bearer ${server.token}` },
  });
  const lines = (await response.text()).trimEnd().split('\n');
  ok(lines.includes(`line 1 ${TEXT}`));
  equal(lines.at(-1), `line ${LINES} ${TEXT}`);
}
