import { z } from 'zod';
import type { JsonObject } from '../json.ts';
import type { Problem } from '../problem.ts';
import type { Assignment } from './api.ts';
import { name, problem, seconds } from './messages.ts';

// An agent that gives each run to a pod leaves its claim unconfirmed. The pod confirms it by being admitted, which
// the server allows once. So a run with no executor has done nothing, and returns to the queue if its agent goes away.

/** What a grain asks of its pod. This shape is stored data. */
export interface Placement {
  /** The grain's `image`, without which it must not run. */
  image?: string;
  /** Those under `agent` and `agent.kubernetes`, rendered and unchecked. */
  keys: JsonObject;
  /** Why they could not be rendered. */
  refusal?: Problem;
}

/** With the agent's token. Each call is safe to repeat. */
export interface PodsApi {
  /** Keeps each run that has no executor yet for `keepSeconds` more. A claim that no longer holds is left out. */
  followRuns: (claims: FollowedClaim[]) => Promise<FollowedRun[]>;
  /**
   * Says that the executor's processes have all ended, which interrupts its run unless that has closed. With no
   * executor, it fails or cancels the run as having changed nothing, unless one has been admitted meanwhile.
   */
  reportPodGone: (report: PodGone) => Promise<void>;
}

/** With the run's token. Confirms the claim and starts the lease. Undefined if the run has another executor. */
export type Admit = (request: Admission) => Promise<Assignment | undefined>;

const claim = z.object({ id: name, claim: name });

export const followedClaims = z.array(claim.extend({ keepSeconds: seconds })).max(5000);
export const podGone = claim.extend({ executor: name.nullable(), error: problem });
/** `executor` is the pod's name, a slash, and something random. */
export const admission = z.object({ executor: name.min(1), leaseSeconds: seconds });

export interface FollowedRun {
  claim: string;
  isOpen: boolean;
  cancelRequested: boolean;
  executor: string | null;
}

export type FollowedClaim = z.infer<typeof followedClaims>[number];
export type PodGone = z.infer<typeof podGone>;
export type Admission = z.infer<typeof admission>;
