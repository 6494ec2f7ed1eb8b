import { posix } from 'node:path';
import type { Caller } from '../access/people/caller.ts';
import { didYouMean, listNames } from '../blueprint/suggest.ts';
import { FILES_TASK, listEnvironmentFilePaths, lockFiles, urlOf } from '../catalog/environment-files.ts';
import { listAfterSyncs, pickRepository } from '../catalog/repositories.ts';
import type { Queries } from '../db/database.ts';
import type { Prisma, Space } from '../db/generated/client.ts';
import { enqueue } from '../db/queue.ts';
import { endEnvironment } from '../environments/commands/end.ts';
import type { ServerContext } from '../environments/context.ts';
import { actorOf } from '../environments/model/events.ts';
import { accepts, hasEnded } from '../environments/status.ts';
import { type LockedEnvironment, withEnvironment } from '../environments/store/lock.ts';
import { type Problem, Refusal } from '../problem.ts';
import { withdrawUpdates } from './apply.ts';
import { findGitTrouble, readFile, type StoredFile, WITH_SURROUNDINGS } from './file.ts';

const version = { increment: 1 };
const DISABLED = { isEnabled: false, isHeld: false, errors: '[]', version };
const LET_GO: Problem = { code: 'file_disabled', message: 'Its file no longer keeps the environment.' };

/** `name` is the file's path, or its name alone, with or without the extension. */
export async function findFileInRepository(
  context: ServerContext,
  space: Space,
  repository: string,
  name: string,
): Promise<StoredFile> {
  pickRepository(await listAfterSyncs(context.catalog, space, { only: repository }), space, repository);
  const files = await context.db.prisma.environmentFile.findMany({
    where: { spaceId: space.id, repositoryName: repository, content: { not: null } },
    select: { path: true },
  });
  const paths = files.map(({ path }) => path);
  const matches = paths.includes(name)
    ? [name]
    : paths.filter((path) => [posix.basename(path), posix.parse(path).name].includes(name));
  if (matches.length > 1) {
    const message = `Several environment files are named "${name}": ${listNames(matches)}.`;
    throw new Refusal('conflict', { code: 'ambiguous_name', message, hint: 'Give the whole path.' });
  }
  return findFile(context.db.prisma, space, `${repository}/${matches[0] ?? name}`);
}

export async function findFile(queries: Queries, space: Space, url: string): Promise<StoredFile> {
  const [repositoryName = '', ...folders] = url.split('/');
  const file = await queries.environmentFile.findFirst({
    where: { spaceId: space.id, repositoryName, path: folders.join('/') },
    include: WITH_SURROUNDINGS,
  });
  if (file) return file;
  const urls = (await listEnvironmentFilePaths(queries, space.id)).map(urlOf);
  throw new Refusal('not_found', {
    code: 'environment_file_not_found',
    message: `The space "${space.name}" has no environment file "${url}".`,
    hint: didYouMean(url, urls) ?? 'Commit it as environments/NAME.yaml, and sync the repository.',
  });
}

/** From now on the file acts with the caller's rights. It is applied afresh, even if it has failed or its environment was ended. */
export async function registerFile(
  { db }: ServerContext,
  file: StoredFile,
  { email }: Caller,
): Promise<void> {
  const trouble = findGitTrouble(file);
  if (trouble) throw new Refusal('conflict', trouble);
  const { settings, errors } = readFile(file);
  if (!settings) throw new Refusal('invalid', errors);
  await db.prisma.$transaction(async (tx) => {
    await lockFiles(tx, file.spaceId);
    const user = await tx.user.findUniqueOrThrow({ where: { email }, select: { id: true } });
    await tx.environmentFile.updateMany({
      where: { id: file.id },
      data: {
        hasLaunched: file.environment !== null && accepts(file.environment.status, 'operated on'),
        ...(await takeOver(tx, file, settings.name)),
        ...{ isRegistered: true, isEnabled: true, isHeld: false, registrarId: user.id },
        ...{ appliedBlobId: null, fingerprint: null, seenCommits: null, errors: '[]', version },
        requests: { increment: 1 },
      },
    });
    await enqueue(tx, [{ task: FILES_TASK, id: String(file.spaceId) }]);
  });
}

/** A renamed file goes on with the live environment of its name, which a deleted file of its repository kept. */
async function takeOver(
  tx: Queries,
  { spaceId, repositoryName, environment, path }: StoredFile,
  name: string,
): Promise<Prisma.EnvironmentFileUncheckedUpdateManyInput> {
  if (environment && !hasEnded(environment.status)) return {};
  const former = await tx.environmentFile.findFirst({
    where: {
      spaceId,
      repositoryName,
      path: { not: path },
      content: null,
      environment: { name, endedAt: null },
    },
  });
  if (!former) return {};
  await tx.environmentFile.deleteMany({ where: { id: former.id } });
  return { environmentId: former.environmentId, appliedSettings: former.appliedSettings, hasLaunched: true };
}

export async function enableFile(
  context: ServerContext,
  file: StoredFile,
  isEnabled: boolean,
  caller: Caller,
): Promise<void> {
  if (!file.isRegistered) {
    const message = `${urlOf(file)} is not registered.`;
    throw new Refusal('conflict', { code: 'file_not_registered', message, hint: 'Register it.' });
  }
  if (isEnabled === file.isEnabled) return;
  await (isEnabled ? registerFile(context, file, caller) : disable(context, file, {}));
}

/** Its environment stays, and the file goes on with that one if it is registered again. */
export function unregisterFile(context: ServerContext, file: StoredFile): Promise<void> {
  return disable(context, file, { isRegistered: false });
}

async function disable(
  context: ServerContext,
  { id }: StoredFile,
  changes: { isRegistered?: false },
): Promise<void> {
  const [file] = await context.db.prisma.environmentFile.updateManyAndReturn({
    where: { id },
    data: { ...DISABLED, ...changes },
    select: { environmentId: true },
  });
  if (file?.environmentId)
    await withEnvironment(context, file.environmentId, (locked) => withdrawUpdates(locked, LET_GO));
}

/** The environment becomes an ordinary one for good, and its file is disabled. */
export async function detach(locked: LockedEnvironment): Promise<void> {
  const { count } = await locked.tx.environmentFile.updateMany({
    where: { environmentId: locked.environment.id },
    data: {
      ...DISABLED,
      environmentId: null,
      appliedSettings: null,
      appliedBlobId: null,
      hasLaunched: false,
    },
  });
  if (count === 0)
    throw new Refusal('conflict', { code: 'not_kept_as_code', message: 'No file keeps this environment.' });
  await withdrawUpdates(locked, LET_GO);
}

/** An end that is refused detaches nothing. Gives the id of the operation that ends it. */
export function detachAndEnd(
  context: ServerContext,
  id: string,
  caller: Caller,
  interrupts: boolean,
): Promise<string | undefined> {
  return endEnvironment(context, id, 'end', actorOf(caller), caller, async (locked) => {
    await detach(locked);
    const { operationId, awaiting, status } = locked.environment;
    if (interrupts || operationId === null || awaiting > 0 || !accepts(status, 'ended')) return;
    throw new Refusal('conflict', {
      code: 'wrong_state',
      message: 'An operation is under way in the environment.',
      hint: 'Wait for it, or add ?interrupt=true to cancel it.',
    });
  });
}
