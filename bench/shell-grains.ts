import { deepEqual, equal } from 'node:assert/strict';
import type { Contender } from './race.ts';
import { launching, type Server, SPACE } from './server.ts';

/** Which grains each one depends on, by their indexes. */
export const SHAPES = {
  chain: (index: number) => (index > 0 ? [index - 1] : []),
  /** One root, one join, and the rest side by side between them. */
  'fan-out': (index: number, count: number) =>
    index === count - 1 ? indexes(count - 1).slice(1) : index > 0 ? [0] : [],
};

export function shellBlueprint(count: number, shape: keyof typeof SHAPES, command = 'true'): object {
  const grains = indexes(count).map((index) => {
    const earlier = SHAPES[shape](index, count).map((other) => `g${other}`);
    const spec = { activities: { deploy: { commands: [command] } } };
    return [`g${index}`, { kind: 'shell', 'depends-on': earlier.join(', ') || undefined, spec }];
  });
  return { spec_version: 2, grains: Object.fromEntries(grains), outputs: { id: { value: '{{ envId }}' } } };
}

/** Launches such a blueprint, and checks that each grain ran once. */
export function launchingShell(server: Server, blueprint: string, count: number): Contender {
  return launching(server, blueprint, async (outputs) => {
    const runs = await runsOf(server, outputs);
    equal(new Set(runs.map(({ grain }) => grain)).size, count);
    deepEqual(
      runs.map((run) => run.exit_code),
      Array(count).fill(0),
    );
  });
}

export async function runsOf(server: Server, outputs: unknown) {
  type Run = { id: string; grain: string; exit_code?: number };
  return (
    await server.call<{ runs: Run[] }>('GET', `${SPACE}/environments/${(outputs as { id: string }).id}/runs`)
  ).runs;
}

function indexes(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index);
}
