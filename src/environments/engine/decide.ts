import type { Operation, OperationStatus, OperationStep, StepStatus } from '../../db/generated/client.ts';
import type { Stage } from '../planning/render-step.ts';
import { wasDeclined } from '../status.ts';

export interface OperationState {
  /** How many of its steps are running. */
  busy: number;
  /** Its runs are being stopped, and what they would have led to no longer counts. */
  stopping: boolean;
  /** A step that fails holds no other back, as in a preview. */
  ignoresFailures?: boolean;
}

export interface StepNode {
  key: string;
  status: StepStatus;
  waitingFor: number;
  releases: string[];
}

export interface StepFinished {
  type: 'finished';
  key: string;
  status: Exclude<StepStatus, 'pending' | 'running'>;
}

/** A running step goes on to a further stage. */
export interface StepContinued {
  type: 'continued';
  key: string;
  stage: Stage;
}

export type EngineEvent = { type: 'started' } | StepFinished | StepContinued;

export interface Decision {
  busy: number;
  changed: StepNode[];
  starts: { key: string; stage: Stage }[];
}

/**
 * What happens next in an operation, which is over once no step is busy. `steps` must hold the event's step and those
 * that it releases, or all of them when the operation, or its removals, have just started.
 */
export function decide(
  state: OperationState,
  steps: ReadonlyMap<string, StepNode>,
  event: EngineEvent,
): Decision {
  switch (event.type) {
    case 'started':
      return startReady(
        state.busy,
        [...steps.values()].filter(({ status }) => status === 'pending'),
      );
    case 'continued':
      return state.stopping
        ? decide(state, steps, { type: 'finished', key: event.key, status: 'cancelled' })
        : { busy: state.busy, changed: [], starts: [event] };
    case 'finished': {
      const step = { ...stepAt(steps, event.key), status: event.status };
      const goesOn = !state.stopping && (event.status === 'succeeded' || state.ignoresFailures);
      const released = (goesOn ? step.releases : [])
        .map((key) => stepAt(steps, key))
        .map((next) => ({ ...next, waitingFor: next.waitingFor - 1 }));
      const decision = startReady(state.busy - 1, released);
      return { ...decision, changed: [step, ...decision.changed] };
    }
  }
}

export function stepAt<Step>(steps: ReadonlyMap<string, Step>, key: string): Step {
  const step = steps.get(key);
  if (!step) throw new Error(`The step of the grain "${key}" was not loaded.`);
  return step;
}

function startReady(busy: number, steps: StepNode[]): Decision {
  const ready = steps.filter(({ waitingFor }) => waitingFor === 0);
  return {
    busy: busy + ready.length,
    changed: steps.map((step) => (step.waitingFor === 0 ? { ...step, status: 'running' } : step)),
    starts: ready.map(({ key }) => ({ key, stage: { name: 'begin' } })),
  };
}

export interface Outcome {
  status: OperationStatus;
  /** People stopped it before anything ran, so the environment goes back to the revision that it had. */
  isUndone: boolean;
}

/** What an operation came to, once no step is busy. */
export function outcomeOf(
  { kind, isCancelled }: Pick<Operation, 'kind'> & { isCancelled?: boolean },
  steps: Pick<OperationStep, 'action' | 'status' | 'effect' | 'tookEffect' | 'unwanted'>[],
): Outcome {
  const has = (...statuses: StepStatus[]): boolean => steps.some(({ status }) => statuses.includes(status));
  const isUntouched = steps.every(
    ({ status, effect, tookEffect }) => !tookEffect && (status !== 'failed' || effect === 'none'),
  );
  const isUndone = (kind === 'update' || kind === 'reconcile') && isUntouched && steps.some(wasDeclined);
  // A grain whose `when` has turned false is still there until its step has become a destroy.
  const isUnfinished =
    has('pending') || steps.some(({ action, unwanted }) => action === 'deploy' && unwanted);
  if (has('failed', 'denied')) return { status: 'failed', isUndone };
  if (has('cancelled') || (isCancelled && isUnfinished)) return { status: 'cancelled', isUndone };
  return { status: isUnfinished ? 'failed' : 'succeeded', isUndone };
}
