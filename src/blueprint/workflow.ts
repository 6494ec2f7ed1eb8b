import type { Problem } from '../problem.ts';
import { formatCount } from './limits.ts';
import type { Selector } from './selector.ts';

export const WORKFLOW_SCOPES = ['space', 'env', 'env_resource'] as const;

/** What a run is bound to: nothing, one environment, or one resource of an environment. */
export type WorkflowScope = (typeof WORKFLOW_SCOPES)[number];

export const WORKFLOW_EVENTS = [
  'Drift Detected',
  'Updates Detected',
  'Parameter Updates Detected',
  'Tag Updates Detected',
  'Approval Request Approved',
  'Approval Request Denied',
  'Approval Request Cancelled',
  'Environment Launched',
  'Environment Ended',
  'Environment Active With Error',
  'Environment Ending Failed',
  'Environment Force Ended',
  'Environment Extended',
  'Environment Idle',
  'Collaborator Added',
] as const;

export type WorkflowEvent = (typeof WORKFLOW_EVENTS)[number];

/** A changed tag is no update to a live environment, and Grainyard does not measure whether one is used. */
export const EVENTS_THAT_NEVER_OCCUR: WorkflowEvent[] = ['Tag Updates Detected', 'Environment Idle'];

export type Trigger =
  /** With no groups, anyone who may launch can start it. */
  | { type: 'manual'; groups: string[] }
  /** In UTC. */
  | { type: 'cron'; cron: string; overridable: boolean }
  | { type: 'event'; events: WorkflowEvent[] };

/** The root `workflow` map, which makes a blueprint run once and finish. */
export interface WorkflowDefinition {
  scope: WorkflowScope;
  /** A file that lists none gets one manual trigger. */
  triggers: Trigger[];
  /** Absent when it applies to every environment of the space. */
  selector?: Selector;
  /** Empty when it names none. */
  resourceTypes: string[];
  /** Minutes. A template that may read inputs and parameters. */
  timeout?: string;
}

export const TIMEOUT_MINUTES = { least: 5, usual: 24 * 60, most: 30 * 24 * 60 };

/** Why the text is no timeout, if it is none. The text may be a secret's, so it is not quoted. */
export function checkTimeout(text: string): Problem | undefined {
  const { least, most } = TIMEOUT_MINUTES;
  if (/^\s*\d+\s*$/.test(text) && Number(text) >= least && Number(text) <= most) return undefined;
  return {
    code: 'invalid_timeout',
    message: `A workflow's "timeout" must be a whole number of minutes, from ${String(least)} to ${formatCount(most)}.`,
  };
}
