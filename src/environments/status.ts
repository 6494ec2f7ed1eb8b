import {
  EnvironmentStatus,
  type GrainStatus,
  type StepAction,
  type StepStatus,
} from '../db/generated/enums.ts';
import { Refusal } from '../problem.ts';

/** The first three are for requests that do not wait their turn, and `operated on` for those that do. */
type Request = 'updated' | 'reconciled' | 'checked' | 'operated on' | 'rescheduled' | 'protected' | 'ended';

interface Meaning {
  /** Nothing more will happen until someone asks. */
  settled?: true;
  /** The runs of the operation under way are being stopped, and no further step of it starts. */
  stopping?: true;
  ended?: true;
  accepts: Request[];
  /** Why it refuses other requests, and what to do about that. */
  obstacle?: [state: string, hint?: string];
}

const WAIT = 'Wait until it has settled, as GET with ?wait= does, or cancel its runs.';
const BUSY: Request[] = ['operated on', 'rescheduled', 'protected', 'ended'];
const IDLE: Request[] = ['updated', 'reconciled', 'checked', ...BUSY];
const ENDED: Meaning = {
  ...{ settled: true, stopping: true, ended: true },
  accepts: [],
  obstacle: ['has ended', 'Launch another.'],
};

const FINISHED: Meaning = { ...ENDED, obstacle: ["is a workflow's run", 'Run the workflow again.'] };

/** What each status of an environment means. */
const STATUSES: Record<EnvironmentStatus, Meaning> = {
  launching: { accepts: BUSY, obstacle: ['is still launching', WAIT] },
  active: { settled: true, accepts: IDLE },
  active_with_error: { settled: true, accepts: IDLE },
  updating: { accepts: BUSY, obstacle: ['is being updated', WAIT] },
  cancelling: { stopping: true, accepts: [], obstacle: ['is ending'] },
  terminating: { accepts: [], obstacle: ['is ending'] },
  terminating_failed: {
    settled: true,
    accepts: ['updated', 'ended'],
    obstacle: ['is partly torn down', 'End it again to retry its teardown.'],
  },
  ended: ENDED,
  force_ended: ENDED,
  in_progress: {
    accepts: ['ended'],
    obstacle: ["is a workflow's run", 'End it, and run the workflow again.'],
  },
  succeeded: FINISHED,
  failed: FINISHED,
};

export const LIVE = Object.values(EnvironmentStatus).filter((status) => !hasEnded(status));

/** Those in which an environment's scheduled end still applies. */
export const SCHEDULABLE = LIVE.filter((status) => accepts(status, 'rescheduled'));

/** Those in which an operation may be asked for. */
export const OPERABLE = LIVE.filter((status) => accepts(status, 'operated on'));

/** Those in which a workflow that is bound to the environment waits. */
export const BEING_CHANGED = LIVE.filter((status) => !hasSettled(status));

export const RUN_STATUSES: EnvironmentStatus[] = ['in_progress', 'succeeded', 'failed'];

export function isEnding(status: EnvironmentStatus): boolean {
  return status === 'cancelling' || status === 'terminating';
}

export function hasEnded(status: EnvironmentStatus): boolean {
  return STATUSES[status].ended ?? false;
}

export function hasSettled(status: EnvironmentStatus): boolean {
  return STATUSES[status].settled ?? false;
}

export function isStopping(status: EnvironmentStatus): boolean {
  return STATUSES[status].stopping ?? false;
}

export function accepts(status: EnvironmentStatus, request: Request): boolean {
  return STATUSES[status].accepts.includes(request);
}

export function requireAccepts(status: EnvironmentStatus, request: Request): void {
  if (accepts(status, request)) return;
  const [state = status, hint] = STATUSES[status].obstacle ?? [];
  throw new Refusal('conflict', {
    code: 'wrong_state',
    message: `The environment cannot be ${request}: it ${state}.`,
    hint,
  });
}

/** A grain that is still deployed has an error when a change to it was denied or cancelled. */
export function hasFailed({ status, error }: { status: GrainStatus; error: string | null }): boolean {
  return (
    ['failed', 'cancelled', 'destroy_failed'].includes(status) || (status === 'deployed' && error !== null)
  );
}

interface StepState {
  action: StepAction;
  status: StepStatus;
  statusBefore: GrainStatus;
  wasDeployed: boolean;
  tookEffect: boolean;
}

/** Someone stopped the step before it could change anything. */
export function wasDeclined({ status, tookEffect }: Pick<StepState, 'status' | 'tookEffect'>): boolean {
  return !tookEffect && (status === 'denied' || status === 'cancelled');
}

/** The status that a step gives its grain. */
export function grainStatusOf(step: StepState): GrainStatus {
  const { action, status, statusBefore } = step;
  if (action === 'destroy') return status === 'pending' ? statusBefore : WHEN_DESTROYING[status];
  if (action !== 'deploy') return statusBefore;
  return step.wasDeployed && wasDeclined(step) ? 'deployed' : WHEN_DEPLOYING[status];
}

const WHEN_DEPLOYING = {
  pending: 'pending',
  running: 'deploying',
  succeeded: 'deployed',
  failed: 'failed',
  denied: 'failed',
  cancelled: 'cancelled',
} as const;

const WHEN_DESTROYING = {
  running: 'destroying',
  succeeded: 'destroyed',
  failed: 'destroy_failed',
  denied: 'destroy_failed',
  cancelled: 'destroy_failed',
} as const;
