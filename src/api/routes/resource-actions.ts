import { z } from 'zod';
import { may } from '../../access/people/permissions.ts';
import type { ServerContext } from '../../environments/context.ts';
import { runResourceAction } from '../../workflows/resource-action.ts';
import { type Api, ENVIRONMENT, inEnvironment } from '../route.ts';
import { flag } from '../wire/fields.ts';
import { acceptedSchema, errorReplies } from '../wire/problems.ts';

const actionRequest = z
  .object({ force: flag.optional().describe('Has no effect: the action waits its turn.') })
  .meta({ id: 'ResourceActionRequest', examples: [{}] });

const startedAction = acceptedSchema
  .extend({ workflow_run_id: z.string().optional().describe('The run, if the name is that of a workflow.') })
  .meta({ id: 'StartedResourceAction' });

const NESTED_GRAIN = /^(\/api\/spaces\/[^/]+\/environments\/[^/]+\/)([^?]+)(?=\/[^/]+\/run_action\/[^/]+$)/;

/** Torque's clients leave the slashes of a nested grain's path as they are, and a route's parameter can have none. */
export function escapeGrainPath({ url = '' }: { url?: string }): string {
  return url.replace(NESTED_GRAIN, (_, start: string, path: string) => start + path.replaceAll('/', '%2F'));
}

export function resourceActionRoutes(api: Api, context: ServerContext): void {
  api.post(
    `${ENVIRONMENT}/:grain/:resource/run_action/:action`,
    {
      config: { permission: 'operator', deployment: 'changes' },
      schema: {
        operationId: 'runResourceAction',
        summary: 'Run an action or a workflow on one resource',
        tags: ['Environments'],
        params: inEnvironment.extend({
          grain: z.string().describe("The grain's path."),
          resource: z.string().describe('Its `resource_name` in the introspection.'),
          action: z.string().describe('An action of the grain, or else an enabled `env_resource` workflow.'),
        }),
        body: actionRequest,
        response: { 200: startedAction, ...errorReplies(404, 409, 422) },
      },
    },
    async ({ params, caller, place, space }) => {
      const action = {
        environmentId: params.id,
        resource: { grainPath: params.grain, id: params.resource },
        name: params.action,
        isFromMember: !may(caller, 'developer', place),
      };
      const { operationId, runId } = await runResourceAction(context, space, action, caller);
      return { operation_id: operationId, workflow_run_id: runId };
    },
  );
}
