import type { Blueprint, Prisma } from '../db/generated/client.ts';
import { Refusal } from '../problem.ts';
import type { WorkflowScope } from '../blueprint/workflow.ts';

const BOUND: WorkflowScope[] = ['env', 'env_resource'];

/** What Space Members may use: a published blueprint, or a bound workflow that is enabled. */
export const OFFERED = {
  OR: [{ published: true }, { workflowScope: { in: BOUND }, enabledBy: { not: null } }],
} satisfies Prisma.BlueprintWhereInput;

export function isOffered({ published, workflowScope, enabledBy }: Blueprint): boolean {
  return published || (enabledBy !== null && BOUND.some((scope) => scope === workflowScope));
}

/** `launchable` is whatever needs no environment to be bound to. */
export const OF_TYPE = {
  blueprint: { workflowScope: null },
  workflow: { workflowScope: { not: null } },
  launchable: { OR: [{ workflowScope: null }, { workflowScope: 'space' }] },
} satisfies Record<string, Prisma.BlueprintWhereInput>;

export function notAWorkflow(name: string): Refusal {
  return new Refusal('invalid', {
    code: 'not_a_workflow',
    message: `The blueprint "${name}" is no workflow.`,
    hint: 'A workflow has a "workflow" map at the top of its file. Only a workflow is enabled, or takes "entity_metadata".',
  });
}
