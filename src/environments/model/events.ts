import { type Caller } from '../../access/people/caller.ts';
import {
  type ApprovalStatus,
  type EnvironmentStatus,
  type GrainStatus,
  type OperationKind,
  type OperationStatus,
  type RunPhase,
  type RunStatus,
  type Trigger,
} from '../../db/generated/enums.ts';

export const ACTIONS = [
  'launch',
  'end',
  'force_end',
  'release',
  'reschedule',
  'reconcile',
  'update',
  'cancel_run',
  'cancel_operation',
  'preview',
  'drift_check',
  'action',
  'protect',
  'unprotect',
  'rename',
  'change_labels',
  'change_collaborators',
  'publish',
  'unpublish',
] as const;

/** The actor of what no person asked for. */
export const SYSTEM = 'grainyard';

/** One of an environment's events. It holds no values, and so no secrets. These shapes are stored data. */
export type NewEvent =
  | {
      type: 'request';
      action: (typeof ACTIONS)[number];
      actor: string;
      path?: string;
      extended?: boolean;
      /** The change of collaborators lets someone new in. */
      added?: boolean;
      /** As for its `Actor`. */
      chainDepth?: number;
    }
  | { type: 'environment'; status: EnvironmentStatus; awaiting: boolean }
  | { type: 'grain'; path: string; status: GrainStatus; skipped?: true }
  | { type: 'run'; path: string; runId: string; phase: RunPhase; status: RunStatus }
  | { type: 'approval'; path: string; approvalId: string; status: ApprovalStatus; actor?: string }
  /** It has finished, and no `environment` event tells of that. */
  | { type: 'operation'; operationId: string; kind: OperationKind; status: OperationStatus }
  /** A check has found something in the grain that no check before it had. */
  | {
      type: 'drift';
      path: string;
      operationId: string;
      /** The same check has already told of another grain. */
      isFurther?: boolean;
    };

/** The environment as an event's transaction left it, for those who hear of the event later. This is stored data. */
export interface EventContext {
  /** The person whose request the transaction carried out, if any. */
  requester?: string;
  status: EnvironmentStatus;
  awaiting: boolean;
  revision: number;
  /** The event comes from a backup, and may have been heard of since. */
  isRestored?: boolean;
}

/** Who asks for an operation. */
export interface Actor {
  /** An email address, or `SYSTEM`. */
  name: string;
  trigger: Trigger;
  isAdmin: boolean;
  /** The depth of the triggered workflow's run that asks, if one does. */
  chainDepth?: number;
}

export const SCHEDULER: Actor = { name: SYSTEM, trigger: 'schedule', isAdmin: false };

export function actorOf({ email, isAdmin, token, chainDepth }: Caller): Actor {
  // A login's token opens every space of its user. Any other token was made for a program to use.
  return { name: email, isAdmin, chainDepth, trigger: token && !token.isForOneSpace ? 'person' : 'token' };
}
