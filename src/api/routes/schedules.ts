import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import type { Caller } from '../../access/people/caller.ts';
import { setPolicy } from '../../catalog/policies.ts';
import { reschedule } from '../../environments/commands/reschedule.ts';
import type { ServerContext } from '../../environments/context.ts';
import { actorOf } from '../../environments/model/events.ts';
import type { Schedule } from '../../environments/planning/schedule.ts';
import { type Api, ENVIRONMENT, inEnvironment, namedInSpace, SPACE } from '../route.ts';
import { givenTime, idempotencyHeaders, text, time, versionHeaders } from '../wire/fields.ts';
import { policiesBody, policiesSchema, presentPolicies, readPolicies } from '../wire/policies.ts';
import { acceptIfAwaiting, errorReplies, warningsField } from '../wire/problems.ts';

const newEnd = z.object({ scheduled_end_time: time, warnings: warningsField }).meta({ id: 'ScheduledEnd' });
const extension = z
  .object({ duration: text(100).optional().describe("ISO 8601. Left out, the blueprint's default_extend.") })
  .meta({ id: 'Extension', examples: [{ duration: 'PT2H' }] });

const config = { permission: 'operator', deployment: 'changes' } as const;
const shared = {
  description: 'The reply is 202, with the end unchanged, when a Rego policy requires an approval first.',
  tags: ['Environments'],
  params: inEnvironment,
  response: { 200: newEnd, 202: newEnd, ...errorReplies(404, 409, 422) },
};

export function scheduleRoutes(api: Api, context: ServerContext): void {
  async function move(
    reply: FastifyReply,
    id: string,
    schedule: Schedule,
    caller: Caller,
    key?: string,
  ): Promise<z.infer<typeof newEnd>> {
    const { endAt, warnings } = await reschedule(context, id, schedule, actorOf(caller), key);
    return { scheduled_end_time: endAt.toISOString(), ...acceptIfAwaiting(reply, warnings) };
  }

  api.put(
    `${ENVIRONMENT}/extend`,
    {
      config,
      schema: {
        ...shared,
        operationId: 'extendEnvironment',
        summary: "Put off an environment's end",
        headers: idempotencyHeaders,
        body: extension,
      },
    },
    ({ params, body, headers, caller }, reply) =>
      move(reply, params.id, body, caller, headers['idempotency-key']),
  );

  api.put(
    `${ENVIRONMENT}/scheduled_end_time`,
    {
      config,
      schema: {
        ...shared,
        operationId: 'scheduleEnd',
        summary: 'Set when an environment ends',
        querystring: z.object({ value: givenTime }),
      },
    },
    ({ params, query, caller }, reply) => move(reply, params.id, { endAt: query.value }, caller),
  );

  api.put(
    `${SPACE}/repositories/:repository/blueprints/:name/policies`,
    {
      config: { permission: 'space_admin' },
      schema: {
        operationId: 'setPolicies',
        summary: "Replace a blueprint's policies",
        tags: ['Blueprints'],
        params: namedInSpace.extend({ repository: z.string() }),
        headers: versionHeaders,
        body: policiesBody,
        response: { 200: policiesSchema, ...errorReplies(404, 409, 412, 422) },
      },
    },
    async ({ params: { name, repository }, body, headers, space }) =>
      presentPolicies(
        await setPolicy(
          context.catalog,
          space,
          { name, repository },
          readPolicies(body),
          headers['if-match'],
        ),
      ),
  );
}
