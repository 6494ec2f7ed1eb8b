import { urlOf } from '../catalog/environment-files.ts';
import { listAfterSyncs } from '../catalog/repositories.ts';
import type { Space } from '../db/generated/client.ts';
import { type Paged, type Paging, slicePage } from '../db/paging.ts';
import type { ServerContext } from '../environments/context.ts';
import { accepts, hasEnded } from '../environments/status.ts';
import { readOperation } from '../environments/views/operations.ts';
import type { Problem } from '../problem.ts';
import { type FileReading, findGitTrouble, readFile, type StoredFile, WITH_SURROUNDINGS } from './file.ts';

const SYNC_WAIT_MS = 3000;

export const FILE_STATUSES = [
  'Not Registered',
  'Disabled',
  'Held',
  'Invalid',
  'Error',
  'Pending',
  'Applying',
  'Awaiting',
  'Failed',
  'Applied',
  'Overridden',
  'Inactive',
  'Ended',
] as const;

export interface FileView {
  file: StoredFile;
  reading: FileReading;
  status: (typeof FILE_STATUSES)[number];
  errors: Problem[];
}

type Verdict = [status: FileView['status'], ...errors: Problem[]];

const HELD: Problem = {
  code: 'held_after_restore',
  message: 'The database was restored, so the file may have been applied or disabled since.',
  hint: 'Register it again. An account admin resumes all with POST /api/settings/restore/resume.',
};

const ENDED: Problem = {
  code: 'environment_ended',
  message:
    'The environment was ended by hand or on schedule, and the file does not launch it again by itself.',
  hint: 'Register the file again, or push "state: inactive" and then "state: active".',
};

/** A file that is not registered is listed only while git has it. */
export async function listFiles(
  context: ServerContext,
  space: Space,
  { isRegistered, ...paging }: Paging & { isRegistered?: boolean },
): Promise<Paged<FileView>> {
  await listAfterSyncs(context.catalog, space, { milliseconds: SYNC_WAIT_MS });
  const present = { content: { not: null }, repositoryId: { not: null } };
  const files = await context.db.prisma.environmentFile.findMany({
    where: { spaceId: space.id, isRegistered, OR: [{ isRegistered: true }, present] },
    include: WITH_SURROUNDINGS,
    orderBy: [{ repositoryName: 'asc' }, { path: 'asc' }],
  });
  const { items, total } = slicePage(files, paging, (file) => [urlOf(file), file.environment?.name ?? '']);
  const views: FileView[] = [];
  for (const file of items) {
    const reading = readFile(file);
    const [status, ...errors] = findObstacle(file, reading) ?? (await findProgress(context, file, reading));
    views.push({ file, reading, status, errors });
  }
  return { items: views, total };
}

function findObstacle(file: StoredFile, { settings }: FileReading): Verdict | undefined {
  if (!file.isRegistered) return ['Not Registered'];
  const trouble = findGitTrouble(file);
  if (trouble) return [file.isEnabled ? 'Error' : 'Disabled', trouble];
  if (!file.isEnabled) return ['Disabled'];
  if (file.isHeld) return ['Held', HELD];
  if (!settings) return ['Invalid'];
  const errors = JSON.parse(file.errors) as Problem[];
  return errors.length > 0 ? ['Error', ...errors] : undefined;
}

async function findProgress(
  context: ServerContext,
  file: StoredFile,
  { settings }: FileReading,
): Promise<Verdict> {
  const { environment } = file;
  const isUsable = environment !== null && accepts(environment.status, 'operated on');
  if (settings?.isActive && file.hasLaunched && !isUsable) return ['Ended', ENDED];
  if (file.appliedBlobId !== file.blobId || file.requests > file.answered) return ['Pending'];
  if (!environment || hasEnded(environment.status)) return ['Inactive'];

  const last = await context.db.prisma.operation.findFirst({
    where: { environmentId: environment.id, ...(isUsable ? { trigger: 'file' } : { kind: 'end' }) },
    orderBy: { serial: 'desc' },
  });
  if (!last) return ['Pending'];
  if (last.finishedAt === null) return [environment.awaiting > 0 ? 'Awaiting' : 'Applying'];
  const isCurrent = last.revisionAfter === environment.revision;
  if (last.status === 'succeeded') return [isCurrent ? 'Applied' : 'Overridden'];
  // A reconcile has since made up for the failure.
  if (isCurrent && environment.status === 'active') return ['Applied'];
  const { errors } = await readOperation(context, environment.id, last.id, { diffs: false, outputs: false });
  return ['Failed', ...errors];
}
