import { z } from 'zod';
import { urlOf } from '../../catalog/environment-files.ts';
import { FILE_STATUSES, type FileView } from '../../environment-files/list.ts';
import type { FilePreview } from '../../environment-files/preview.ts';
import { asText } from '../../json-text.ts';
import { MASK } from '../../masking/masker.ts';
import { presentProblem, problemSchema } from './problems.ts';

const maybe = z.string().nullable();

export const fileSchema = z
  .object({
    url: z.string().describe("The repository's name, a slash, and the file's path."),
    repository_name: z.string(),
    environment_file_name: z.string().describe('Its path.'),
    blueprint_name: z.string().describe('Its path, too.'),
    environment_name: maybe,
    environment_id: maybe.describe('Of its latest environment, which may have ended.'),
    owner_email: maybe,
    inputs: z.record(z.string(), z.string()).describe('Sensitive values are masked.'),
    status: z.enum(FILE_STATUSES),
    file_applied: z.boolean().describe('The environment is as the file says.'),
    registered: z.boolean(),
    registered_by: maybe.describe('Whose rights it acts with.'),
    enabled: z.boolean(),
    deleted_from_repository: z.boolean(),
    errors: z.array(problemSchema).describe('Why it is not applied.'),
    validation_errors: z.array(problemSchema).describe('What is wrong in its text.'),
  })
  .meta({ id: 'EnvironmentFile' });

export function presentFile({ file, reading, status, errors }: FileView): z.infer<typeof fileSchema> {
  const { blueprint, settings } = reading;
  const inputs = (blueprint?.inputs ?? []).map(
    ({ name, sensitive, default: value = '' }): [string, string] => [name, sensitive ? MASK : asText(value)],
  );
  return {
    url: urlOf(file),
    repository_name: file.repositoryName,
    environment_file_name: file.path,
    blueprint_name: file.path,
    environment_name: settings?.name ?? file.environment?.name ?? null,
    environment_id: file.environmentId,
    owner_email: settings?.ownerEmail ?? null,
    inputs: Object.fromEntries(inputs),
    status,
    file_applied: status === 'Applied' || status === 'Inactive',
    registered: file.isRegistered,
    registered_by: file.registrar?.email ?? null,
    enabled: file.isEnabled,
    deleted_from_repository: file.content === null,
    errors: errors.map(presentProblem),
    validation_errors: reading.errors.map(presentProblem),
  };
}

const PLAN_STATUS = {
  queued: 'InProgress',
  running: 'InProgress',
  awaiting: 'InProgress',
  succeeded: 'Done',
  failed: 'Failed',
  cancelled: 'Cancelled',
} as const;

export const filePlanSchema = z
  .object({
    status: z.enum([...new Set(Object.values(PLAN_STATUS))]),
    errors: z.array(z.string()),
    plan: z.object({
      environment: z.object({
        id: z.string(),
        name: z.string(),
        grains: z.array(
          z.object({ path: z.string(), source_commit: maybe, target_commit: maybe, content: z.string() }),
        ),
      }),
    }),
  })
  .meta({ id: 'EnvironmentFilePlan' });

const EFFECTS = {
  add: 'It would be added.',
  change: 'It would change.',
  remove: 'It would be destroyed.',
  none: 'No change was found.',
  unknown: 'What it would do is unknown.',
};

export function presentFilePlan({
  operation,
  environmentName: name,
  commits: { before, after },
}: FilePreview): z.infer<typeof filePlanSchema> {
  const { environmentId: id, status, errors, steps } = operation;
  const grains = steps.map(({ path, effect, note, changes }) => {
    const lines = changes.flatMap(({ target, summary, diff }) => [
      target ? `${target}: ${summary}` : summary,
      diff,
    ]);
    return {
      path,
      source_commit: before.get(path) ?? null,
      target_commit: after.get(path) ?? (effect === 'none' ? before.get(path) : null) ?? null,
      content: [EFFECTS[effect], note, ...lines].filter(Boolean).join('\n'),
    };
  });
  return {
    status: PLAN_STATUS[status],
    errors: errors.map(({ message }) => message),
    plan: { environment: { id, name, grains } },
  };
}
