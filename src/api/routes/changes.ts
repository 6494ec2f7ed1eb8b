import { demand } from '../../access/people/permissions.ts';
import { reconcile } from '../../environments/commands/reconcile.ts';
import { updateEnvironment } from '../../environments/commands/update.ts';
import type { ServerContext } from '../../environments/context.ts';
import { type Api, ENVIRONMENT, inEnvironment } from '../route.ts';
import { readReconcile, readUpdate, reconcileBody, updateBody } from '../wire/changes.ts';
import { acceptedSchema, errorReplies } from '../wire/problems.ts';

const config = { permission: 'operator', deployment: 'changes' } as const;
const shared = {
  tags: ['Environments'],
  params: inEnvironment,
  response: { 200: acceptedSchema, ...errorReplies(404, 409, 422) },
};

export function changeRoutes(api: Api, context: ServerContext): void {
  api.post(
    `${ENVIRONMENT}/reconcile`,
    {
      config,
      schema: {
        ...shared,
        operationId: 'reconcileEnvironment',
        summary: 'Retry what failed, or deploy named grains again',
        description: 'The grains that they blocked follow, and so do those that their new outputs change.',
        body: reconcileBody,
      },
    },
    async ({ params, body, caller }) => {
      return { operation_id: await reconcile(context, params.id, readReconcile(body), caller) };
    },
  );

  for (const [method, path] of [
    ['POST', 'update_v2'],
    ['PUT', 'update_env'],
  ] as const) {
    api.route({
      method,
      url: `${ENVIRONMENT}/${path}`,
      config,
      schema: {
        ...shared,
        operationId: 'updateEnvironment',
        summary: "Change an environment's inputs, or its grains' commits and inputs",
        description:
          'Only grains that then render differently are deployed again. After a failed teardown none is.',
        hide: method === 'PUT',
        body: updateBody,
      },
      async handler({ params, body, caller, place, space }) {
        if (body.grains?.length) demand(caller, 'developer', place, "Changing a grain's commit or inputs");
        return { operation_id: await updateEnvironment(context, space, params.id, readUpdate(body), caller) };
      },
    });
  }
}
