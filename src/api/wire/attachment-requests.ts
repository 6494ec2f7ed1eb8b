import { z } from 'zod';
import type { AttachmentChange, AttachmentRequest } from '../../environments/model/attachments.ts';
import type { JsonObject } from '../../json.ts';
import { exactInputs, flag, name, text } from './fields.ts';

const MOST_CRONS = 10;
const MOST_WORKFLOWS = 100;

const cron = text(200);
const inputs = z.record(z.string(), z.unknown(), 'must be an object, such as {"keep": "7"}');

const changeFields = {
  cron_expression: z
    .array(cron)
    .max(MOST_CRONS)
    .describe("They replace the overridable crons, in UTC. With none, the workflow's own apply."),
  inputs: inputs.describe('For its automatic runs. Null forgets a value.'),
  exact_inputs: exactInputs,
  env_references_values: z.record(name, name),
  enabled: flag.describe('False switches the overridable crons off.'),
};

export const attachmentPatch = z
  .object(changeFields)
  .partial()
  .meta({ id: 'AttachmentPatch', examples: [{ cron_expression: ['0 3 * * *'], inputs: { keep: '7' } }] });

/** For a launch. */
export const attachmentFields = {
  workflows_v2: z
    .array(
      z.object(changeFields).partial().extend({ blueprint_name: name, blueprint_store: name.optional() }),
    )
    .max(MOST_WORKFLOWS)
    .optional()
    .describe(
      'Inputs and schedules for the workflows that attach. One that is not listed attaches with its defaults.',
    ),
  workflows: z
    .array(
      z.object({
        name,
        schedules: z
          .array(z.object({ scheduler: cron.optional(), overridden: flag.optional() }))
          .max(MOST_CRONS)
          .optional(),
        inputs_overrides: inputs.optional(),
      }),
    )
    .max(MOST_WORKFLOWS)
    .optional()
    .describe('The older form of `workflows_v2`. A workflow that does not attach is only a warning.'),
};

export function readAttachmentChange(body: z.infer<typeof attachmentPatch>): AttachmentChange {
  return {
    inputs: body.inputs as JsonObject | undefined,
    hasExactInputs: body.exact_inputs,
    references: body.env_references_values,
    crons: body.cron_expression,
    isEnabled: body.enabled,
  };
}

/** Undefined when there are none, so that the digest of a launch without them is what it was in earlier releases. */
export function readAttachments({
  workflows_v2: current = [],
  workflows: older = [],
}: z.infer<z.ZodObject<typeof attachmentFields>>): AttachmentRequest[] | undefined {
  if (current.length + older.length === 0) return undefined;
  return [
    ...older.map(({ name, schedules, inputs_overrides }) => ({
      ...{ name, path: 'workflows', isOptional: true },
      crons: schedules?.flatMap(({ scheduler, overridden }) =>
        overridden === false ? [] : (scheduler ?? []),
      ),
      inputs: inputs_overrides as JsonObject | undefined,
    })),
    ...current.map((each, index) => ({
      ...readAttachmentChange(each),
      ...{
        name: each.blueprint_name,
        repository: each.blueprint_store,
        path: `workflows_v2.${String(index)}`,
      },
    })),
  ];
}
