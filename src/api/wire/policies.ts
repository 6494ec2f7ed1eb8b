import { z } from 'zod';
import { type NewPolicy, type Policy, versionOfPolicy } from '../../catalog/policies.ts';
import { count, flag, text, version } from './fields.ts';

const duration = text(100).trim().toUpperCase().optional();

export const policiesBody = z
  .object({
    max_duration: duration.describe('From the launch to the end, extensions included.'),
    default_duration: duration.describe('For a launch that gives no end.'),
    default_extend: duration.describe('For an extension that gives no duration.'),
    max_active_environments: count.optional(),
    always_on: flag.optional().describe('Its environments have no scheduled end.'),
    forbid_self_approval: flag
      .optional()
      .describe(
        'Nobody approves a grain, a plan or an update that they asked for. Left out, it stays as it is.',
      ),
    allow_scheduling: flag
      .optional()
      .describe("Kept for Torque's clients. Grainyard has no scheduled launches."),
  })
  .meta({ id: 'NewPolicies', examples: [{ max_duration: 'P2D', default_duration: 'PT8H' }] });

export const policiesSchema = z
  .object({
    max_duration: z.string().nullable(),
    default_duration: z.string().nullable(),
    default_extend: z.string().nullable(),
    max_active_environments: z.number().int().optional(),
    always_on: z.boolean(),
    forbid_self_approval: z.literal(true).optional(),
    allow_scheduling: z.boolean(),
    version,
  })
  .meta({ id: 'Policies' });

export function readPolicies(body: z.infer<typeof policiesBody>): NewPolicy {
  return {
    maxDuration: body.max_duration ?? null,
    defaultDuration: body.default_duration ?? null,
    defaultExtend: body.default_extend ?? null,
    maxActive: body.max_active_environments ?? null,
    alwaysOn: body.always_on ?? false,
    forbidsSelfApproval: body.forbid_self_approval,
    allowsScheduling: body.allow_scheduling ?? false,
  };
}

export function presentPolicies(policy: Policy): z.infer<typeof policiesSchema> {
  return {
    max_duration: policy.maxDuration,
    default_duration: policy.defaultDuration,
    default_extend: policy.defaultExtend,
    max_active_environments: policy.maxActive ?? undefined,
    always_on: policy.alwaysOn,
    forbid_self_approval: policy.forbidsSelfApproval || undefined,
    allow_scheduling: policy.allowsScheduling,
    version: versionOfPolicy(policy),
  };
}
