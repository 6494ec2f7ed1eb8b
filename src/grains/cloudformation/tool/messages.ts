import type { DryRunPurpose } from '../../../protocol/api.ts';
import type { Change } from '../../../protocol/messages.ts';
import type { Outcome } from '../../sdk/kind.ts';
import type { Deployment, StoredTemplate } from '../record.ts';

// What the agent and the tool say to each other.

export type Request = { stack: Deployment } & (
  | { action: 'plan' | DryRunPurpose; definition: Definition }
  /** It removes the stack's `uploads` once it has succeeded. */
  | { action: 'apply'; changeSet: ChangeSet }
  | { action: 'destroy' | 'leave_region'; isDryRun: boolean }
);

export interface Reply {
  outcome: Outcome;
  /** Of a `plan` that found something to do. */
  changeSet?: ChangeSet;
}

/** What a stack is to be. */
export interface Definition {
  template: { TemplateBody: string } | { TemplateURL: string };
  uploads: Upload[];
  parameters: [name: string, value: string][];
  tags: [name: string, value: string][];
}

export interface Upload extends StoredTemplate {
  body: string;
}

export interface ChangeSet {
  id: string;
  stackId: string;
  changes: Change[];
  revertsDrift: boolean;
}
