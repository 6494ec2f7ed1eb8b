import { findSpace } from '../../access/spaces.ts';
import { reconcile } from '../../environments/change/reconcile.ts';
import { updateEnvironment } from '../../environments/change/update.ts';
import { requireEnvironment } from '../../environments/views/environment.ts';
import type { Yard } from '../../environments/yard.ts';
import { ADMIN_EMAIL } from '../authentication.ts';
import { type Api, ENVIRONMENT, inEnvironment } from '../route.ts';
import { readReconcile, readUpdate, reconcileBody, updateBody } from '../wire/changes.ts';
import { done } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';

const shared = {
  tags: ['Environments'],
  params: inEnvironment,
  response: { 200: done, ...errorReplies(404, 409, 422) },
};

export function changeRoutes(api: Api, yard: Yard): void {
  const { prisma } = yard.db;

  api.post(
    `${ENVIRONMENT}/reconcile`,
    {
      schema: {
        ...shared,
        operationId: 'reconcileEnvironment',
        summary: 'Retry what failed, or deploy named grains again',
        description: 'The grains that they blocked follow, and so do those that their new outputs change.',
        body: reconcileBody,
      },
    },
    async ({ params, body }) => {
      await requireEnvironment(yard, await findSpace(prisma, params.space), params.id);
      await reconcile(yard, params.id, readReconcile(body), ADMIN_EMAIL);
      return {};
    },
  );

  for (const [method, path] of [
    ['POST', 'update_v2'],
    ['PUT', 'update_env'],
  ] as const) {
    api.route({
      method,
      url: `${ENVIRONMENT}/${path}`,
      schema: {
        ...shared,
        operationId: 'updateEnvironment',
        summary: "Change an environment's inputs, or its grains' commits and inputs",
        description:
          'Only grains that then render differently are deployed again. After a failed teardown none is.',
        hide: method === 'PUT',
        body: updateBody,
      },
      async handler({ params, body }) {
        await updateEnvironment(
          yard,
          await findSpace(prisma, params.space),
          params.id,
          readUpdate(body),
          ADMIN_EMAIL,
        );
        return {};
      },
    });
  }
}
