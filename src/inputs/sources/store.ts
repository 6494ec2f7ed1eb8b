import { allowanceReader, allowing, allows } from '../../access/allowance.ts';
import type { Keyring } from '../../access/keyring.ts';
import { requireVersion, versionOf } from '../../access/versions.ts';
import type { Database, Queries } from '../../db/database.ts';
import type { InputSource } from '../../db/generated/client.ts';
import { Refusal } from '../../problem.ts';
import { type HttpDetails, sourceFault } from './details.ts';

export interface SourceSettings {
  name: string;
  description: string | null;
  spaces: 'all' | string[];
  /** An edit without `headers` keeps those that are stored. */
  details: Omit<HttpDetails, 'headers'> & Partial<Pick<HttpDetails, 'headers'>>;
}

export type SourceView = SourceSettings & { details: HttpDetails; version: string };

export async function listSources(queries: Queries, keyring: Keyring): Promise<SourceView[]> {
  return (await queries.inputSource.findMany({ orderBy: { name: 'asc' } })).map(
    await viewer(queries, keyring),
  );
}

export async function readSource(queries: Queries, keyring: Keyring, name: string): Promise<SourceView> {
  const row = await queries.inputSource.findUnique({ where: { name } });
  if (!row) throw notFound(name);
  return (await viewer(queries, keyring))(row);
}

export async function findUsableSource(
  queries: Queries,
  keyring: Keyring,
  spaceId: number,
  name: string,
): Promise<HttpDetails> {
  const row = await queries.inputSource.findUnique({ where: { name } });
  if (row && allows(row, spaceId)) return detailsOf(keyring, row);
  throw sourceFault(
    'The space has no such source.',
    'An account admin can add it, or allow the space to use it.',
  );
}

export async function createSource(
  queries: Queries,
  keyring: Keyring,
  settings: SourceSettings,
): Promise<void> {
  const data = await rowOf(queries, keyring, settings, {});
  const { count } = await queries.inputSource.createMany({ data, skipDuplicates: true });
  if (count === 0) throw nameTaken(settings.name);
}

export function replaceSource(
  db: Database,
  keyring: Keyring,
  name: string,
  settings: SourceSettings,
  version?: string,
): Promise<void> {
  return db.prisma.$transaction(async (tx) => {
    await tx.$executeRaw`SELECT FROM input_sources WHERE name = ${name} FOR UPDATE`;
    const before = await readSource(tx, keyring, name);
    requireVersion(`The input source "${name}"`, before.version, version);
    const { origin, headers } = before.details;
    if (!settings.details.headers && settings.details.origin !== origin && Object.keys(headers).length > 0)
      throw new Refusal('invalid', {
        code: 'headers_required',
        message: 'The stored headers are not sent to another host.',
        hint: 'Give the headers again with the new URL.',
        path: 'details.headers',
      });
    if (settings.name !== name && (await tx.inputSource.count({ where: { name: settings.name } })) > 0)
      throw nameTaken(settings.name);
    await tx.inputSource.update({ where: { name }, data: await rowOf(tx, keyring, settings, headers) });
  });
}

export async function removeSource(queries: Queries, name: string): Promise<void> {
  const { count } = await queries.inputSource.deleteMany({ where: { name } });
  if (count === 0) throw notFound(name);
}

async function rowOf(
  queries: Queries,
  keyring: Keyring,
  { name, description, spaces, details }: SourceSettings,
  keptHeaders: HttpDetails['headers'],
): Promise<InputSource> {
  const sealed = keyring.seal('inputSource', { ...details, headers: details.headers ?? keptHeaders });
  return { name, description, details: sealed, ...(await allowing(queries, spaces)) };
}

async function viewer(queries: Queries, keyring: Keyring): Promise<(row: InputSource) => SourceView> {
  const spacesOf = await allowanceReader(queries);
  return (row) => ({
    name: row.name,
    description: row.description,
    spaces: row.allSpaces ? 'all' : spacesOf(row),
    details: detailsOf(keyring, row),
    version: versionOf(row),
  });
}

function detailsOf(keyring: Keyring, { details }: InputSource): HttpDetails {
  return keyring.open('inputSource', details) as HttpDetails;
}

function notFound(name: string): Refusal {
  return new Refusal('not_found', {
    code: 'input_source_not_found',
    message: `There is no input source "${name}".`,
  });
}

function nameTaken(name: string): Refusal {
  return new Refusal('conflict', {
    code: 'input_source_exists',
    message: `There is an input source "${name}" already.`,
    hint: 'Edit that one, or choose another name.',
    path: 'name',
  });
}
