import { z } from 'zod';
import { WORKFLOW_SCOPES } from '../../blueprint/workflow.ts';
import type { ShownRun } from '../../environments/store/detail.ts';
import type { RunTarget } from '../../workflows/bound-environment.ts';
import { malformed, name, oneOf, text, time } from './fields.ts';

export const entityBody = z
  .object({
    type: oneOf([...WORKFLOW_SCOPES]).optional(),
    environment_id: name.optional(),
    grain_path: text(5000).optional(),
    resource_id: text(5000).optional().describe("A `resource_name` of the environment's introspection."),
  })
  .meta({ id: 'RunTarget', description: "What a workflow's run is bound to." });

export function readTarget(entity: z.infer<typeof entityBody> = {}): RunTarget | undefined {
  const { type, environment_id: environmentId, grain_path: grainPath, resource_id: id } = entity;
  if (environmentId && grainPath && id && (type ?? 'env_resource') === 'env_resource')
    return { environmentId, resource: { grainPath, id } };
  if (!grainPath && !id) {
    if (environmentId && (type ?? 'env') === 'env') return { environmentId };
    if (!environmentId && (type ?? 'space') === 'space') return undefined;
  }
  throw malformed(
    'entity_metadata',
    'The type "env" takes "environment_id" alone, and "env_resource" takes "grain_path" and "resource_id" too.',
  );
}

const maybe = z.string().nullable();

/** The fields of an environment that tell whether it is a workflow's run, and of what. */
export const runFields = z.object({
  is_workflow: z.boolean(),
  entity_metadata: z
    .object({
      type: z.enum(WORKFLOW_SCOPES),
      environment_id: maybe.describe('Null once retention has removed that environment.'),
      grain_path: maybe,
      resource_id: maybe,
    })
    .nullable()
    .describe('Null unless it is a run that is bound to an environment.'),
  workflow_instantiation_name: maybe,
  workflow_run: z
    .object({
      trigger: z.enum(['manual', 'cron', 'event']),
      event: maybe,
      depth: z.number().int().describe('How many triggered runs led to it.'),
      waiting: z.boolean().describe('It starts once its environment is no longer being changed.'),
      begun_at: time.nullable(),
      timeout_minutes: z.number().int(),
    })
    .meta({ id: 'WorkflowRun' })
    .optional(),
});

export function presentRunFields(run: ShownRun | null, isWaiting: boolean): z.infer<typeof runFields> {
  if (!run) return { is_workflow: false, entity_metadata: null, workflow_instantiation_name: null };
  const { scope: type, trigger, event, depth } = run;
  return {
    is_workflow: true,
    entity_metadata:
      type === 'space'
        ? null
        : {
            type,
            environment_id: run.boundEnvironmentId,
            grain_path: run.grainPath,
            resource_id: run.resourceId,
          },
    workflow_instantiation_name: run.instantiation,
    workflow_run: {
      ...{ trigger, event, depth, waiting: isWaiting },
      begun_at: run.begunAt?.toISOString() ?? null,
      timeout_minutes: run.timeoutMinutes,
    },
  };
}
