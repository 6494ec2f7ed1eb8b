import { z } from 'zod';
import { may } from '../../access/people/permissions.ts';
import { setDriftSchedule } from '../../environments/commands/schedules.ts';
import { submitOperation } from '../../environments/commands/submit.ts';
import type { ServerContext } from '../../environments/context.ts';
import { actorOf } from '../../environments/model/events.ts';
import { findDriftSchedule } from '../../environments/views/deployed.ts';
import { type Api, ENVIRONMENT, inEnvironment } from '../route.ts';
import { driftScheduleBody, readDriftSchedule } from '../wire/drift.ts';
import { flag, time } from '../wire/fields.ts';
import { acceptedSchema, errorReplies } from '../wire/problems.ts';

const tags = ['Environments'];

const scheduleSchema = z
  .object({ cron: z.string().nullable(), timezone: z.string().nullable(), next_run_at: time.nullable() })
  .meta({ id: 'DriftSchedule' });

const driftCheck = z
  .object({ force: flag.optional().describe('Has no effect: the check always runs.') })
  .meta({ id: 'DriftCheck', examples: [{}] });

export function driftRoutes(api: Api, context: ServerContext): void {
  async function present(id: string): Promise<z.infer<typeof scheduleSchema>> {
    const { cron = null, timezone = null, dueAt, isHeld } = (await findDriftSchedule(context, id)) ?? {};
    return { cron, timezone, next_run_at: dueAt && !isHeld ? dueAt.toISOString() : null };
  }

  api.post(
    `${ENVIRONMENT}/driftcheck/:grain`,
    {
      config: { permission: 'operator', deployment: 'previews' },
      schema: {
        operationId: 'checkDrift',
        summary: 'Check one grain for drift',
        tags,
        params: inEnvironment.extend({ grain: z.string().describe("The grain's id.") }),
        body: driftCheck,
        response: { 200: acceptedSchema, ...errorReplies(404, 409, 422) },
      },
    },
    async ({ params, caller, place, space }) => {
      const isFromMember = !may(caller, 'developer', place);
      const id = await submitOperation(context, space, params.id, {
        request: { kind: 'drift_check', grains: [{ id: params.grain }], isFromMember },
        actor: actorOf(caller),
        needsSettled: true,
      });
      return { operation_id: id };
    },
  );

  api.get(
    `${ENVIRONMENT}/drift_schedule`,
    {
      config: { permission: 'viewer' },
      schema: {
        operationId: 'getDriftSchedule',
        summary: 'Read when an environment is checked for drift',
        tags,
        params: inEnvironment,
        response: { 200: scheduleSchema, ...errorReplies(404) },
      },
    },
    ({ params }) => present(params.id),
  );

  api.put(
    `${ENVIRONMENT}/drift_schedule`,
    {
      config: { permission: 'operator', isStrict: true },
      schema: {
        operationId: 'setDriftSchedule',
        summary: 'Check an environment for drift on a schedule',
        tags,
        params: inEnvironment,
        body: driftScheduleBody,
        response: { 200: scheduleSchema, ...errorReplies(404, 409) },
      },
    },
    async ({ params, body }) => {
      await setDriftSchedule(context, params.id, readDriftSchedule(body));
      return present(params.id);
    },
  );
}
