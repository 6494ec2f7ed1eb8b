import { createHash } from 'node:crypto';
import type { Keyring } from '../../access/keyring.ts';
import type { Database, Queries } from '../../db/database.ts';
import type { Prisma } from '../../db/generated/client.ts';
import { Refusal } from '../../problem.ts';
import { packFiles, type UploadedFile } from './archive.ts';
import { checkUpload, type FileFacts, MIB, sizeOfAll } from './limits.ts';

const KEEP_UNUSED_MS = 24 * 60 * 60 * 1000;
/** Of one user's uploads that no environment uses. */
const MAX_UNUSED = { count: 200, mebibytes: 250 };

export interface Uploader {
  spaceId: number;
  actor: string;
}

/** The same files from the same user get the same id, so sending them again redeploys nothing. */
export async function addUpload(
  db: Database,
  keyring: Keyring,
  { spaceId, actor: uploader }: Uploader,
  given: UploadedFile[],
): Promise<{ id: string; files: FileFacts[] }> {
  const sorted = given.toSorted((one, other) => (one.name < other.name ? -1 : 1));
  const files = sorted.map(({ name, content }) => ({ name, size: content.length }));
  checkUpload(files);
  const hashes = sorted.map(({ name, content }) => [
    name,
    createHash('sha256').update(content).digest('hex'),
  ]);
  const digest = keyring.digest(JSON.stringify([spaceId, uploader, hashes]));
  const id = `upload-${Buffer.from(digest, 'base64url').toString('hex', 0, 16)}`;
  const { count } = await db.prisma.upload.updateMany({ where: { id }, data: { usedAt: new Date() } });
  if (count > 0) return { id, files };

  const data = {
    ...{ id, spaceId, uploader, bytes: sizeOfAll(files) },
    files: keyring.seal('uploadedNames', files),
    archive: keyring.seal('uploadedFiles', (await packFiles(sorted)).toString('base64')),
  };
  await db.prisma.$transaction(async (tx) => {
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('uploads'), hashtext(${uploader}))`;
    await requireRoom(tx, uploader, data.bytes);
    await tx.upload.createMany({ data, skipDuplicates: true });
  });
  return { id, files };
}

async function requireRoom(queries: Queries, uploader: string, bytes: number): Promise<void> {
  const { _count: count, _sum: sum } = await queries.upload.aggregate({
    where: { uploader, uses: { none: {} } },
    _count: true,
    _sum: { bytes: true },
  });
  if (count < MAX_UNUSED.count && (sum.bytes ?? 0) + bytes <= MAX_UNUSED.mebibytes * MIB) return;
  throw new Refusal('conflict', {
    code: 'too_many_uploads',
    message: `A user may have ${String(MAX_UNUSED.count)} uploads, or ${String(MAX_UNUSED.mebibytes)} MiB, that no environment uses.`,
    hint: 'Each is removed a day after it was last given.',
  });
}

/** The files of an upload that is the actor's, or that one of these environments uses. */
export async function findUpload(
  queries: Queries,
  keyring: Keyring,
  { spaceId, actor }: Uploader,
  id: string,
  environment?: Prisma.EnvironmentWhereInput,
): Promise<FileFacts[] | undefined> {
  const upload = await queries.upload.findFirst({
    where: {
      id,
      spaceId,
      OR: [{ uploader: actor }, ...(environment ? [{ uses: { some: { environment } } }] : [])],
    },
    select: { files: true },
  });
  return upload ? (keyring.open('uploadedNames', upload.files) as FileFacts[]) : undefined;
}

/** The same for a launch or an update. The upload is then not removed before its revision is stored. */
export async function claimUpload(
  queries: Queries,
  keyring: Keyring,
  asker: Uploader & { environmentId?: string },
  id: string,
): Promise<FileFacts[] | undefined> {
  const { environmentId } = asker;
  const files = await findUpload(
    queries,
    keyring,
    asker,
    id,
    environmentId === undefined ? undefined : { id: environmentId },
  );
  const touched = files && (await queries.upload.updateMany({ where: { id }, data: { usedAt: new Date() } }));
  return touched?.count ? files : undefined;
}

export async function holdUploads(
  queries: Queries,
  holder: { environmentId: string; revision: number },
  ids: string[],
): Promise<void> {
  if (ids.length === 0) return;
  await queries.uploadUse.createMany({
    data: ids.map((uploadId) => ({ ...holder, uploadId })),
    skipDuplicates: true,
  });
}

/** The .tar.gz of an upload that the environment holds. */
export async function readArchive(
  queries: Queries,
  keyring: Keyring,
  environmentId: string,
  id: string,
): Promise<Buffer | undefined> {
  const upload = await queries.upload.findFirst({
    where: { id, uses: { some: { environmentId } } },
    select: { archive: true },
  });
  return upload ? Buffer.from(keyring.open('uploadedFiles', upload.archive) as string, 'base64') : undefined;
}

export async function removeUnusedUploads(queries: Queries): Promise<void> {
  const usedAt = { lt: new Date(Date.now() - KEEP_UNUSED_MS) };
  await queries.upload.deleteMany({ where: { usedAt, uses: { none: {} } } });
}
