import { cpuSeconds } from './cpu.ts';
import type { Figure } from './row.ts';

export interface Contender {
  name: string;
  /** Does the work once. What it returns is not timed: it checks the outputs, and cleans up. */
  run(): Promise<() => Promise<void>>;
}

/** Medians, in seconds. */
export interface Timing {
  name: string;
  wall: number;
  cpu: number;
  summary: string;
}

/** Times each contender once in every round, in an order that turns. The first also has a round to warm up in. */
export async function race(
  contenders: [Contender, ...Contender[]],
  rounds: number,
): Promise<[Timing, ...Timing[]]> {
  await time(contenders[0]);
  const laps = contenders.map((contender) => ({ contender, walls: [] as number[], cpus: [] as number[] }));
  for (let round = 0; round < rounds; round++) {
    const turn = round % laps.length;
    for (const { contender, walls, cpus } of [...laps.slice(turn), ...laps.slice(0, turn)]) {
      const { wall, cpu } = await time(contender);
      walls.push(wall);
      cpus.push(cpu);
    }
  }
  return laps.map(({ contender: { name }, walls, cpus }) => ({
    name,
    wall: median(walls),
    cpu: median(cpus),
    summary: `${name.padEnd(24)} wall ${spread(walls)}   CPU ${spread(cpus)}`,
  })) as [Timing, ...Timing[]];
}

/** The target is for wall time. */
export function ratios(timing: Timing, baseline: Timing, atMost?: number): Figure[] {
  const name = `${timing.name} / ${baseline.name}`;
  return [
    { name: `${name}, wall`, value: timing.wall / baseline.wall, atMost },
    { name: `${name}, CPU`, value: timing.cpu / baseline.cpu },
  ];
}

async function time(contender: Contender): Promise<{ wall: number; cpu: number }> {
  const cpuBefore = cpuSeconds();
  const start = performance.now();
  const check = await contender.run();
  const wall = (performance.now() - start) / 1000;
  const cpu = cpuSeconds() - cpuBefore;
  await check();
  return { wall, cpu };
}

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (Number(sorted[Math.floor(middle)]) + Number(sorted[Math.ceil(middle)])) / 2;
}

function spread(values: number[]): string {
  return `${median(values).toFixed(2)} s (${Math.min(...values).toFixed(2)} to ${Math.max(...values).toFixed(2)})`;
}
