import { z } from 'zod';
import { versionOfRepository } from '../../catalog/repositories.ts';
import type { Repository } from '../../db/generated/client.ts';
import { flag, name, pathName, text, time, version } from './fields.ts';
import { presentProblem, problemSchema } from './problems.ts';

/** Torque's clients send an empty text for what they leave out. */
const optionalText = (longest: number): z.ZodType<string | null | undefined> =>
  text(longest)
    .trim()
    .transform((value) => (value === '' ? undefined : value))
    .nullish();

const fields = z.object({
  repository_url: text(2000).trim().describe('An https, ssh or file URL, or an absolute path on the server.'),
  branch: name.optional().describe("The remote's default branch when left out."),
  access_token: optionalText(10_000).describe(
    'For an HTTP URL. Stored encrypted and never shown; null removes it.',
  ),
  credential_name: optionalText(200).describe('A credential of type sourceControl or ssh; null removes it.'),
  eac_auto_registration: flag
    .optional()
    .describe('Register new environment files. Each does nothing until someone enables it.'),
});

export const newRepository = fields
  .extend({ repository_name: pathName.describe('What blueprints call it in `store`.') })
  .meta({
    id: 'NewRepository',
    examples: [
      {
        repository_name: 'infra',
        repository_url: 'https://git.example.com/platform/infra.git',
        branch: 'main',
      },
    ],
  });

export const repositoryChanges = fields
  .extend({ branch: name.nullish().describe("Null returns to the remote's default branch.") })
  .partial()
  .meta({ id: 'RepositoryChanges', examples: [{ branch: 'release' }] });

const STATUS = { syncing: 'Syncing', connected: 'Connected', error: 'Error' } as const;

export const repositorySchema = z
  .object({
    name: z.string(),
    repository_url: z.string(),
    branch: z.string().nullable(),
    follows_default_branch: z
      .boolean()
      .describe("No branch was chosen, so `branch` is the remote's default."),
    credential_name: z.string().nullable(),
    has_access_token: z.boolean(),
    has_push_webhook: z.boolean(),
    eac_auto_registration: z.boolean(),
    status: z.enum(Object.values(STATUS)),
    commit: z.string().nullable().describe('What the last good sync found.'),
    last_synced: time.optional(),
    errors: z.array(problemSchema),
    version,
  })
  .meta({ id: 'Repository' });

export function presentRepository(repository: Repository): z.infer<typeof repositorySchema> {
  return {
    name: repository.name,
    repository_url: repository.url,
    branch: repository.branch ?? repository.syncedBranch,
    follows_default_branch: repository.branch === null,
    credential_name: repository.credentialName,
    has_access_token: repository.accessToken !== null,
    version: versionOfRepository(repository),
    has_push_webhook: repository.pushSecret !== null,
    eac_auto_registration: repository.registersFiles,
    status: STATUS[repository.status],
    commit: repository.syncedCommit,
    last_synced: repository.syncedAt?.toISOString(),
    errors:
      repository.error === null ? [] : [presentProblem({ code: 'sync_failed', message: repository.error })],
  };
}
