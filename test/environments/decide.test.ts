import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Event } from '../../src/db/generated/client.ts';
import { decide } from '../../src/environments/engine/decide.ts';
import { hasSettled } from '../../src/environments/status.ts';
import { expectedToStart, type RandomGrain, scenarios } from './graphs.ts';

/** An environment in memory, which shows each decision only the grains that it says it reads. */
function simulate(grains: RandomGrain[]) {
  const dependentsOf = (name: string) =>
    grains.filter(({ dependsOn }) => dependsOn.includes(name)).map((grain) => grain.name);
  const graph = new Map<string, GrainNode>(
    grains.map(({ name, dependsOn }) => [
      name,
      {
        path: name,
        status: 'pending',
        dependsOn,
        dependents: dependentsOf(name),
        waitingFor: dependsOn.length,
        started: false,
      },
    ]),
  );
  const world = {
    progress: { status: 'launching', busy: 0, failed: 0 } as Progress,
    open: [] as { path: string; phase: string; cancelled?: boolean }[],
    started: [] as string[],
    deployed: new Set<string>(),
    standing: new Set<string>(),
    apply,
  };

  function apply(event: Event) {
    const wanted = reach(world.progress, event);
    const paths =
      wanted === 'all' ? [...graph.keys()] : [wanted.path, ...graph.get(wanted.path)[wanted.side]];
    for (const change of decide(
      world.progress,
      new Map(paths.map((path) => [path, graph.get(path)])),
      event,
    )) {
      if (change.type === 'progress') world.progress = change.progress;
      else if (change.type === 'grain') graph.set(change.grain.path, change.grain);
      else if (change.type === 'cancel_runs') for (const run of world.open) run.cancelled = true;
      else start(change);
    }
    expect(hasSettled(world.progress.status)).toBe(world.open.length === 0);
  }

  function start({ path, phase }) {
    expect(world.open.map((run) => run.path)).not.toContain(path);
    if (phase === 'deploy') {
      expect(world.started).not.toContain(path);
      expect(graph.get(path).dependsOn.filter((other) => !world.deployed.has(other))).toEqual([]);
      world.started.push(path);
    } else {
      expect(world.standing).toContain(path);
      expect(dependentsOf(path).filter((other) => world.standing.has(other))).toEqual([]);
      expect(world.open.filter((run) => run.phase === 'deploy')).toEqual([]);
    }
    world.open.push({ path, phase });
  }
  return world;
}

test('in any graph, with any failures and an end at any moment, order holds and the environment ends', () => {
  fc.assert(
    fc.property(scenarios(14), ({ grains, picks, endAt }) => {
      const world = simulate(grains);
      const left = new Map(grains.map((grain) => [grain.name, { ...grain }]));
      const pick = (size: number) => picks.next().value % size;
      world.apply({ type: 'launch' });

      for (let step = 0; world.progress.status !== 'ended'; step++) {
        expect(step).toBeLessThan(6 * grains.length + 2);
        if (world.progress.status.startsWith('active')) {
          expect(world.started.toSorted()).toEqual(expectedToStart(grains).toSorted());
          expect(world.progress.status === 'active').toBe(grains.every((grain) => !grain.deployFails));
        }
        if (step >= endAt || world.open.length === 0) world.apply({ type: 'end' });
        if (world.open.length === 0) continue;

        const [{ path, phase, cancelled }] = world.open.splice(pick(world.open.length), 1);
        const grain = left.get(path);
        // A cancel may come before an agent takes the run, while it runs, or too late.
        const fate = cancelled ? ['queued', 'running', 'too late'][pick(3)] : 'too late';
        const fails = phase === 'deploy' ? grain.deployFails : grain.destroyFailures-- > 0;
        const result = fate === 'too late' ? (fails ? 'failed' : 'succeeded') : 'cancelled';
        if (phase === 'deploy' && fate !== 'queued') world.standing.add(path);
        if (result === 'succeeded' && phase === 'deploy') world.deployed.add(path);
        if (result === 'succeeded' && phase === 'destroy') world.standing.delete(path);
        world.apply({ type: 'finished', path, result, started: fate !== 'queued' });
      }
      expect([...world.standing]).toEqual([]);
    }),
    { seed: 1, numRuns: 500 },
  );
});
