import { z } from 'zod';
import { checkSchedule, type CronSchedule } from '../../blueprint/cron.ts';
import type { Drift } from '../../environments/model/operations.ts';
import { Refusal } from '../../problem.ts';
import { name, text, time } from './fields.ts';
import { presentProblem, problemSchema } from './problems.ts';

const MOST_SHOWN = 100;

export const driftSchema = z
  .object({
    detected: z.boolean(),
    status: z
      .enum(['clean', 'drifted', 'failed'])
      .optional()
      .describe(
        "Of the last check. A grain's deploy clears its check, and the fields other than `detected` are absent while no grain has one.",
      ),
    checked_at: time.optional(),
    operation_id: z.string().optional(),
  })
  .meta({ id: 'Drift' });

export const grainDriftSchema = driftSchema
  .extend({
    error: problemSchema.optional(),
    findings: z
      .array(z.object({ target: z.string(), summary: z.string() }))
      .optional()
      .describe(`The first ${String(MOST_SHOWN)} hosts and tasks, or resources, that differ.`),
  })
  .meta({ id: 'GrainDrift' });

/** Of several grains together. */
export function presentDrift(drifts: Drift[]): z.infer<typeof driftSchema> {
  const detected = drifts.some(({ findings }) => findings.length > 0);
  const last = drifts.toSorted((a, b) => a.checkedAt.localeCompare(b.checkedAt)).at(-1);
  if (!last) return { detected };
  const status = drifts.some(({ error }) => error) ? 'failed' : detected ? 'drifted' : 'clean';
  return { detected, status, checked_at: last.checkedAt, operation_id: last.operationId };
}

export function presentGrainDrift(drift: Drift): z.infer<typeof grainDriftSchema> {
  const { error, findings } = drift;
  return {
    ...presentDrift([drift]),
    error: error && presentProblem(error),
    findings: findings.slice(0, MOST_SHOWN),
  };
}

export const driftScheduleBody = z
  .object({
    cron: text(200).nullable().describe('Five fields, such as "0 2 * * *". Null turns it off.'),
    timezone: name.optional().describe('An IANA name. UTC when left out.'),
  })
  .meta({ id: 'DriftScheduleChange', examples: [{ cron: '0 6 * * *', timezone: 'Europe/Berlin' }] });

export function readDriftSchedule({
  cron,
  timezone = 'UTC',
}: z.infer<typeof driftScheduleBody>): CronSchedule | null {
  if (cron === null) return null;
  const schedule = { cron: cron.trim(), timezone };
  const problem = checkSchedule(schedule);
  if (problem) throw new Refusal('malformed', problem);
  return schedule;
}
