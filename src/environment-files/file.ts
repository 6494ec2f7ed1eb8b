import type { Blueprint, EnvironmentSettings } from '../blueprint/model.ts';
import { listNames } from '../blueprint/suggest.ts';
import { urlOf } from '../catalog/environment-files.ts';
import { syncTrouble } from '../catalog/repositories.ts';
import type { Queries } from '../db/database.ts';
import type { EnvironmentFile, Prisma } from '../db/generated/client.ts';
import { readOnce } from '../environments/planning/check.ts';
import type { Problem } from '../problem.ts';

export const WITH_SURROUNDINGS = {
  space: true,
  repository: true,
  registrar: { select: { id: true, email: true } },
  environment: {
    select: { id: true, name: true, status: true, operationId: true, awaiting: true, revision: true },
  },
} as const;

export type StoredFile = Prisma.EnvironmentFileGetPayload<{ include: typeof WITH_SURROUNDINGS }>;

export type FileReading =
  | { errors: Problem[]; blueprint?: undefined; settings?: undefined }
  | { errors: []; blueprint: Blueprint; settings: EnvironmentSettings; content: Uint8Array };

/** What the file says, or why it cannot be used in its space. A deleted file says nothing. */
export function readFile({ content, unread, space }: StoredFile): FileReading {
  if (content === null) return { errors: [] };
  if (unread !== null) return { errors: [JSON.parse(unread) as Problem] };
  const { blueprint, errors } = readOnce(content);
  if (!blueprint) return { errors };
  const settings = blueprint.environment;
  if (!settings) return { errors: [NO_ENVIRONMENT] };
  if (settings.spaces.length === 0 || settings.spaces.includes(space.name))
    return { errors: [], blueprint, settings, content };
  const problem = {
    code: 'other_space',
    path: 'environment.spaces',
    message: `The file is for the spaces ${listNames(settings.spaces)}, and not for "${space.name}".`,
    hint: 'Add this space to "spaces", or register the file in one of those.',
  };
  return { errors: [problem] };
}

export const NO_ENVIRONMENT: Problem = {
  code: 'missing_key',
  message: 'An environment file needs "environment".',
  hint: 'Give it "environment_name", "owner_email" and "state".',
};

/** Why what is stored of the file may not be what git has. */
export function findGitTrouble(file: StoredFile): Problem | undefined {
  const { repository, repositoryName } = file;
  if (!repository) {
    return {
      code: 'repository_not_found',
      message: `The repository "${repositoryName}" has been removed, so the environment stays as it is.`,
      hint: 'Connect it under that name and enable the file, or unregister the file.',
    };
  }
  if (repository.status === 'error') return { code: 'sync_failed', message: syncTrouble(repository) ?? '' };
  if (file.content !== null) return undefined;
  return {
    code: 'file_deleted',
    message: `${urlOf(file)} has been deleted, so the environment stays as it is.`,
    hint: 'To end the environment, restore the file with "state: inactive". If the file was renamed, register the new one.',
  };
}

/** The row has changed since it was read, so what was decided from it no longer holds. */
export class FileChanged extends Error {}

/** Commits with the operation that the file asks for. Of several servers that act on one version, one gets through. */
export async function saveIfUnchanged(
  queries: Queries,
  { id, version }: Pick<EnvironmentFile, 'id' | 'version'>,
  changes: Prisma.EnvironmentFileUncheckedUpdateManyInput,
): Promise<void> {
  const { count } = await queries.environmentFile.updateMany({
    where: { id, version },
    data: { ...changes, version: version + 1 },
  });
  if (count === 0) throw new FileChanged();
}
