import type { Environment, Operation, Schemas } from '../../../client/index.ts';

type Approval = Schemas['Approval'];

export const DEPLOYING_KINDS: Operation['kind'][] = ['launch', 'update', 'reconcile'];

const NAMES: Record<Operation['kind'], string> = {
  launch: 'Launch',
  update: 'Update',
  reconcile: 'Reconcile',
  end: 'End',
  preview: 'Preview',
  drift_check: 'Drift check',
  action: 'Action',
};

export function nameOf({ kind, options: { action, playbook, revision } }: Operation): string {
  const target = action ?? playbook;
  if (typeof target === 'string') return `${NAMES[kind]} ${target}`;
  return kind === 'update' && revision !== undefined ? 'Rollback' : NAMES[kind];
}

/** Whether the server takes operations for it. After a failed teardown, it takes only an update with no review. */
export function takesOperations({ details }: Environment): boolean {
  return details.state.current_state === 'active' && !details.computed_status.startsWith('Terminating');
}

export function findReview(approvals: Approval[], operation: string): Approval | undefined {
  return approvals.find((approval) => isReview(approval) && approval.operation_id === operation);
}

/** The review of a whole update, and not what one grain or a Rego policy waits for. */
export function isReview({ grain, policy }: Approval): boolean {
  return grain === '' && policy === null;
}

/** Whether its grains show what a dry run found, and not what was done. */
export function isPreview({ id, kind, options }: Operation, approvals: Approval[]): boolean {
  return kind === 'preview' || (options.review === true && findReview(approvals, id)?.status !== 'approved');
}
