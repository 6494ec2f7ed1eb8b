import type { FastifyRequest } from 'fastify';
import { demand, may } from '../../access/people/permissions.ts';
import { submitOperation } from '../../environments/commands/submit.ts';
import type { ServerContext } from '../../environments/context.ts';
import { actorOf } from '../../environments/model/events.ts';
import type { GrainsRequest, UpdateRequest } from '../../environments/model/operations.ts';
import { type Api, ENVIRONMENT, inEnvironment } from '../route.ts';
import { readReconcile, readUpdate, reconcileBody, updateBody } from '../wire/updates.ts';
import { acceptedSchema, errorReplies } from '../wire/problems.ts';

const config = { permission: 'operator', deployment: 'changes' } as const;
const shared = {
  tags: ['Environments'],
  params: inEnvironment,
  response: { 200: acceptedSchema, ...errorReplies(404, 409, 422) },
};

/** Torque's routes. Unlike POST /operations, they refuse an environment that is being changed. */
export function updateRoutes(api: Api, context: ServerContext): void {
  async function submit(
    { caller, place, space }: FastifyRequest,
    id: string,
    asked: GrainsRequest | UpdateRequest,
  ): Promise<{ operation_id: string }> {
    const request = { ...asked, isFromMember: !may(caller, 'developer', place) };
    return {
      operation_id: await submitOperation(context, space, id, {
        request,
        actor: actorOf(caller),
        needsSettled: true,
      }),
    };
  }

  api.post(
    `${ENVIRONMENT}/reconcile`,
    {
      config,
      schema: {
        ...shared,
        operationId: 'reconcileEnvironment',
        summary: 'Retry what failed or drifted, or deploy named grains again',
        description: 'The grains that they blocked follow, and so do those that their new outputs change.',
        body: reconcileBody,
      },
    },
    (request) =>
      submit(request, request.params.id, { kind: 'reconcile', grains: readReconcile(request.body) }),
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
      handler(request) {
        const { params, body, caller, place } = request;
        if (body.grains?.length) demand(caller, 'developer', place, "Changing a grain's commit or inputs");
        return submit(request, params.id, readUpdate(body));
      },
    });
  }
}
