import { z } from 'zod';
import { findSpace } from '../../access/spaces.ts';
import { setPolicy } from '../../catalog/policies.ts';
import { reschedule } from '../../environments/change/reschedule.ts';
import type { Schedule } from '../../environments/schedule.ts';
import { requireEnvironment } from '../../environments/views/environment.ts';
import type { Yard } from '../../environments/yard.ts';
import { ADMIN_EMAIL } from '../authentication.ts';
import { type Api, ENVIRONMENT, inEnvironment, namedInSpace, SPACE } from '../route.ts';
import { givenTime, text, time } from '../wire/fields.ts';
import { policiesBody, policiesSchema, presentPolicies, readPolicies } from '../wire/policies.ts';
import { errorReplies } from '../wire/problems.ts';

const newEnd = z.object({ scheduled_end_time: time }).meta({ id: 'ScheduledEnd' });
const extension = z
  .object({ duration: text(100).optional().describe("ISO 8601. Left out, the blueprint's default_extend.") })
  .meta({ id: 'Extension', examples: [{ duration: 'PT2H' }] });

const shared = {
  tags: ['Environments'],
  params: inEnvironment,
  response: { 200: newEnd, ...errorReplies(404, 409, 422) },
};

export function scheduleRoutes(api: Api, yard: Yard): void {
  const { prisma } = yard.db;

  async function move(
    { space, id }: z.infer<typeof inEnvironment>,
    schedule: Schedule,
  ): Promise<z.infer<typeof newEnd>> {
    await requireEnvironment(yard, await findSpace(prisma, space), id);
    return { scheduled_end_time: (await reschedule(yard, id, schedule, ADMIN_EMAIL)).toISOString() };
  }

  api.put(
    `${ENVIRONMENT}/extend`,
    {
      schema: {
        ...shared,
        operationId: 'extendEnvironment',
        summary: "Put off an environment's end",
        body: extension,
      },
    },
    ({ params, body }) => move(params, body),
  );

  api.put(
    `${ENVIRONMENT}/scheduled_end_time`,
    {
      schema: {
        ...shared,
        operationId: 'scheduleEnd',
        summary: 'Set when an environment ends',
        querystring: z.object({ value: givenTime }),
      },
    },
    ({ params, query }) => move(params, { endAt: query.value }),
  );

  api.put(
    `${SPACE}/repositories/:repository/blueprints/:name/policies`,
    {
      schema: {
        operationId: 'setPolicies',
        summary: "Replace a blueprint's policies",
        tags: ['Blueprints'],
        params: namedInSpace.extend({ repository: z.string() }),
        body: policiesBody,
        response: { 200: policiesSchema, ...errorReplies(404, 409, 422) },
      },
    },
    async ({ params: { space, ...blueprint }, body }) =>
      presentPolicies(
        await setPolicy(yard.catalog, await findSpace(prisma, space), blueprint, readPolicies(body)),
      ),
  );
}
