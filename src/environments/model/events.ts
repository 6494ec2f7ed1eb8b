import type {
  ApprovalStatus,
  EnvironmentStatus,
  GrainStatus,
  RunPhase,
  RunStatus,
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
] as const;

/** The actor of what no person asked for. */
export const SYSTEM = 'grainyard';

/** One of an environment's events. It holds no values, and so no secrets. These shapes are stored data. */
export type NewEvent =
  | { type: 'request'; action: (typeof ACTIONS)[number]; actor: string; path?: string; extended?: boolean }
  | { type: 'environment'; status: EnvironmentStatus; awaiting: boolean }
  | { type: 'grain'; path: string; status: GrainStatus; skipped?: true }
  | { type: 'run'; path: string; runId: string; phase: RunPhase; status: RunStatus }
  | { type: 'approval'; path: string; approvalId: string; status: ApprovalStatus; actor?: string };
