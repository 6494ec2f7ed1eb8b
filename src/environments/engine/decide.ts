import type { Operation, OperationStatus, OperationStep, StepStatus } from '../../db/generated/client.ts';
import type { Stage } from '../planning/render-step.ts';
import { wasDeclined } from '../status.ts';

export interface OperationState {
  /** How many of its steps are running. */
  busy: number;
  /** Its runs are being stopped, and what they would have led to no longer counts. */
  stopping: boolean;
}

export interface StepNode {
  path: string;
  status: StepStatus;
  waitingFor: number;
  releases: string[];
}

export interface StepFinished {
  type: 'finished';
  path: string;
  status: Exclude<StepStatus, 'pending' | 'running'>;
}

/** A running step goes on to a further stage. */
export interface StepContinued {
  type: 'continued';
  path: string;
  stage: Stage;
}

export type EngineEvent = { type: 'started' } | StepFinished | StepContinued;

export interface Decision {
  busy: number;
  changed: StepNode[];
  starts: { path: string; stage: Stage }[];
}

/**
 * What happens next in an operation, which is over once no step is busy. `steps` must hold the event's step and those
 * that it releases, or all of them when the operation has just started.
 */
export function decide(
  state: OperationState,
  steps: ReadonlyMap<string, StepNode>,
  event: EngineEvent,
): Decision {
  switch (event.type) {
    case 'started':
      return startReady(state.busy, [...steps.values()]);
    case 'continued':
      return state.stopping
        ? decide(state, steps, { type: 'finished', path: event.path, status: 'cancelled' })
        : { busy: state.busy, changed: [], starts: [event] };
    case 'finished': {
      const step = { ...stepAt(steps, event.path), status: event.status };
      const released = (event.status === 'succeeded' && !state.stopping ? step.releases : [])
        .map((path) => stepAt(steps, path))
        .map((next) => ({ ...next, waitingFor: next.waitingFor - 1 }));
      const decision = startReady(state.busy - 1, released);
      return { ...decision, changed: [step, ...decision.changed] };
    }
  }
}

export function stepAt<Step>(steps: ReadonlyMap<string, Step>, path: string): Step {
  const step = steps.get(path);
  if (!step) throw new Error(`The step of the grain "${path}" was not loaded.`);
  return step;
}

function startReady(busy: number, steps: StepNode[]): Decision {
  const ready = steps.filter(({ waitingFor }) => waitingFor === 0);
  return {
    busy: busy + ready.length,
    changed: steps.map((step) => (step.waitingFor === 0 ? { ...step, status: 'running' } : step)),
    starts: ready.map(({ path }) => ({ path, stage: { name: 'begin' } })),
  };
}

export interface Outcome {
  status: OperationStatus;
  /** People stopped it before anything ran, so the environment goes back to the revision that it had. */
  isUndone: boolean;
}

/** What an operation came to, once no step is busy. */
export function outcomeOf(
  { revisionBefore }: Pick<Operation, 'revisionBefore'>,
  steps: Pick<OperationStep, 'action' | 'status' | 'effect' | 'tookEffect'>[],
): Outcome {
  const has = (...statuses: StepStatus[]): boolean => steps.some(({ status }) => statuses.includes(status));
  const isUntouched = steps.every(
    ({ action, status, effect, tookEffect }) =>
      action === 'deploy' && !tookEffect && (status !== 'failed' || effect === 'none'),
  );
  return {
    status: has('failed', 'denied')
      ? 'failed'
      : has('cancelled')
        ? 'cancelled'
        : has('pending')
          ? 'failed'
          : 'succeeded',
    isUndone: revisionBefore !== null && isUntouched && steps.some(wasDeclined),
  };
}
