import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decide, type EngineEvent, outcomeOf, type StepNode } from '../../src/environments/engine/decide.ts';
import type { NewStep } from '../../src/environments/model/graph.ts';
import { changeSteps, destroySteps } from '../../src/environments/planning/steps.ts';
import { expectedToStart, scenarios } from './graphs.ts';

/** Carries out an operation in memory. Each decision is shown only the steps that `decide` asks for. */
function operate(planned: NewStep[], { pick, stopAt = Infinity, onStart, resultOf }) {
  const steps = new Map<string, StepNode>(planned.map((step) => [step.key, { ...step, status: 'pending' }]));
  const state = { busy: 0, stopping: false };
  const open: string[] = [];

  function apply(event: EngineEvent) {
    const paths = 'key' in event ? [event.key, ...steps.get(event.key).releases] : [...steps.keys()];
    const decision = decide(state, new Map(paths.map((path) => [path, steps.get(path)])), event);
    state.busy = decision.busy;
    for (const step of decision.changed) steps.set(step.key, step);
    for (const { key: path } of decision.starts) {
      expect(state.stopping).toBe(false);
      onStart(path);
      open.push(path);
    }
    expect(state.busy).toBe(open.length);
  }

  apply({ type: 'started' });
  for (let turn = 0; open.length > 0; turn++) {
    state.stopping = turn >= stopAt;
    const [path] = open.splice(pick(open.length), 1);
    apply({ type: 'finished', key: path, status: resultOf(path, state.stopping) });
  }
  return state.stopping;
}

test('in any graph, with any failures and an end at any moment, order holds and nothing is left', () => {
  fc.assert(
    fc.property(scenarios(14), ({ grains, picks, endAt }) => {
      const pick = (size: number) => picks.next().value % size;
      const rows = new Map(
        grains.map((grain, position) => {
          const dependents = grains
            .filter(({ dependsOn }) => dependsOn.includes(grain.name))
            .map(({ name }) => name);
          const row = {
            key: grain.name,
            path: grain.name,
            position,
            isListed: true,
            outlastedBy: grain.dependsOn,
            dependents,
            status: 'pending',
            error: null,
            started: false,
          };
          return [grain.name, { ...grain, ...row }];
        }),
      );
      const standing = () =>
        [...rows.values()].filter((row) => row.started && row.status !== 'destroyed').map(({ path }) => path);

      const begun: string[] = [];
      const scope = { deploys: [...rows.keys()], forced: [], removals: [] };
      const wasStopped = operate(changeSteps([...rows.values()], scope), {
        pick,
        stopAt: endAt,
        onStart(path) {
          expect(begun).not.toContain(path);
          expect(rows.get(path).dependsOn.filter((other) => rows.get(other).status !== 'deployed')).toEqual(
            [],
          );
          begun.push(path);
        },
        resultOf(path, isCancelled) {
          const row = rows.get(path);
          // A cancel may come before an agent takes the run, while it runs, or too late.
          const fate = isCancelled ? ['queued', 'running', 'too late'][pick(3)] : 'too late';
          const status = fate !== 'too late' ? 'cancelled' : row.deployFails ? 'failed' : 'succeeded';
          Object.assign(row, {
            started: fate !== 'queued',
            status: status === 'succeeded' ? 'deployed' : status,
          });
          return status;
        },
      });
      if (!wasStopped) expect(begun.toSorted()).toEqual(expectedToStart(grains).toSorted());

      for (let attempt = 0; standing().length > 0; attempt++) {
        expect(attempt).toBeLessThanOrEqual(grains.length);
        operate(destroySteps([...rows.values()]), {
          pick,
          onStart(path) {
            expect(standing()).toContain(path);
            expect(rows.get(path).dependents.filter((other) => standing().includes(other))).toEqual([]);
          },
          resultOf(path) {
            const row = rows.get(path);
            row.status = row.destroyFailures-- > 0 ? 'destroy_failed' : 'destroyed';
            return row.status === 'destroyed' ? 'succeeded' : 'failed';
          },
        });
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

const step = (status: string, tookEffect = false) => ({
  action: 'deploy',
  effect: 'change',
  status,
  tookEffect,
});

test.each([
  ['a denial before anything ran', [step('denied'), step('pending')], 'failed', true],
  ['a cancel before anything ran', [step('cancelled'), step('pending')], 'cancelled', true],
  ['a cancel of a run that had begun', [step('cancelled', true)], 'cancelled', false],
  ['a denial after another grain changed', [step('succeeded', true), step('denied')], 'failed', false],
  ['a grain that it could not remove', [{ ...step('succeeded'), unwanted: true }], 'failed', false],
  ['a failure', [step('failed')], 'failed', false],
])('an update that ends in %s', (_, steps, status, isUndone) => {
  expect(outcomeOf({ kind: 'update' }, steps)).toEqual({ status, isUndone });
  expect(outcomeOf({ kind: 'launch' }, steps).isUndone).toBe(false);
});
