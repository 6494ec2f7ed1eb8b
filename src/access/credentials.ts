import { parseRemoteUrl } from '../blueprint/remote-url.ts';
import { didYouMean } from '../blueprint/suggest.ts';
import type { Database, Queries } from '../db/database.ts';
import type { Credential, Prisma } from '../db/generated/client.ts';
import { fetchPage, type Paged, searching } from '../db/paging.ts';
import { type Problem, Refusal } from '../problem.ts';
import type { CredentialSecret } from '../protocol/credentials.ts';
import { allowanceReader, allowing } from './allowance.ts';
import type { Keyring } from './keyring.ts';
import {
  ACCOUNT,
  columnsOf,
  describeLevel,
  type Inheritance,
  type Level,
  type SettingsQuery,
} from './spaces.ts';
import { requireVersion, versionOf } from './versions.ts';

/** By Torque's identifiers. */
const GIT_HOSTS = new Map([
  ['github', 'github.com'],
  ['gitlab', 'gitlab.com'],
  ['bitbucket', 'bitbucket.org'],
  ['azuredevops', 'dev.azure.com'],
]);

export interface CredentialFields {
  description?: string | null;
  cloudIdentifier?: string | null;
  secret?: CredentialSecret;
  /** The names of the spaces that may use an account's credential. */
  spaces?: 'all' | string[];
}

export interface CredentialView
  extends Pick<Credential, 'name' | 'description' | 'type' | 'cloudIdentifier' | 'allSpaces'>, Inheritance {
  allowedSpaces: string[];
  /** Only the parts that are not secret may be shown. Absent when it is inherited. */
  secret?: CredentialSecret;
  version: string;
}

/** The secret as it is now. The space's own credential outranks the account's. */
export async function findCredential(
  queries: Queries,
  keyring: Keyring,
  spaceId: number,
  name: string,
): Promise<CredentialSecret> {
  const found = (await usableCredentials(queries, keyring, spaceId, [name])).at(-1);
  if (found) return found.secret;
  throw new Refusal('invalid', missingCredential(name, await credentialNames(queries, spaceId)));
}

/** Of these names, the credentials that the space may use: its own after the account's. */
export async function usableCredentials(
  queries: Queries,
  keyring: Keyring,
  spaceId: number,
  names: string[],
): Promise<{ name: string; level: number; secret: CredentialSecret }[]> {
  const rows = await queries.credential.findMany({
    where: { ...usableIn(spaceId), name: { in: names } },
    orderBy: { level: 'asc' },
  });
  return rows.map(({ name, level, secret }) => ({
    name,
    level,
    secret: keyring.open('credential', secret) as CredentialSecret,
  }));
}

/** Where a sourceControl credential serves, as `https://host`: what its identifier names, and the space's repositories that use it. */
export async function hostsOfToken(
  queries: Queries,
  spaceId: number,
  name: string,
  level: number,
): Promise<string[]> {
  const { cloudIdentifier } = await queries.credential.findFirstOrThrow({ where: { name, level } });
  const repositories = await queries.repository.findMany({ where: { spaceId, credentialName: name } });
  const identifier = cloudIdentifier ?? '';
  const host = GIT_HOSTS.get(identifier.toLowerCase()) ?? (identifier.includes('.') ? identifier : '');
  const urls = [
    host.includes('://') ? `${host}/` : `https://${host}/`,
    ...repositories.map(({ url }) => url),
  ];
  const remotes = urls.flatMap((url) => parseRemoteUrl(url) ?? []);
  return [
    ...new Set(
      remotes.flatMap(({ scheme, host }) => (scheme.startsWith('http') ? `${scheme}://${host}` : [])),
    ),
  ];
}

export async function credentialNames(queries: Queries, spaceId: number): Promise<string[]> {
  const rows = await queries.credential.findMany({ where: usableIn(spaceId), select: { name: true } });
  return rows.map(({ name }) => name);
}

export function missingCredential(name: string, usable: string[]): Problem {
  return {
    code: 'credential_not_found',
    message: `The space has no credential "${name}".`,
    hint:
      didYouMean(name, usable) ??
      "Create it in the space's credential store, or allow the space to use the account's.",
  };
}

export async function listCredentials(
  queries: Queries,
  keyring: Keyring,
  level: Level,
  { inherited, ...paging }: SettingsQuery,
): Promise<Paged<CredentialView>> {
  const space = inherited && level !== 'account' ? level : undefined;
  const where = {
    AND: [space ? usableIn(space.id) : columnsOf(level), searching(paging.search, 'name', 'description')],
  };
  const { items, total } = await fetchPage(
    paging,
    (range) =>
      queries.credential.findMany({ where, orderBy: [{ name: 'asc' }, { level: 'desc' }], ...range }),
    () => queries.credential.count({ where }),
  );
  const view = await viewer(queries, keyring);
  if (!space) return { total, items: items.map(view) };
  const own = await queries.credential.findMany({ where: { level: space.id }, select: { name: true } });
  // What the account's holds, and which other spaces have it, is for the account's admins to know.
  const viewInherited = (row: Credential): CredentialView => ({
    ...{
      ...view(row),
      secret: undefined,
      cloudIdentifier: null,
      allSpaces: false,
      allowedSpaces: [space.name],
    },
    ...{ inherited: true, overridden: own.some(({ name }) => name === row.name) },
  });
  return { total, items: items.map((row) => (row.level === ACCOUNT ? viewInherited(row) : view(row))) };
}

export async function readCredential(
  queries: Queries,
  keyring: Keyring,
  level: Level,
  name: string,
): Promise<Required<CredentialView>> {
  return (await viewer(queries, keyring))(await find(queries, level, name));
}

export async function createCredential(
  queries: Queries,
  keyring: Keyring,
  level: Level,
  name: string,
  fields: CredentialFields & { secret: CredentialSecret },
): Promise<void> {
  const { description, cloudIdentifier, secret, spaces = 'all' } = fields;
  const data = {
    ...columnsOf(level),
    name,
    description,
    cloudIdentifier,
    ...sealed(keyring, secret),
    ...(await allowing(queries, spaces)),
  };
  const { count } = await queries.credential.createMany({ data, skipDuplicates: true });
  if (count > 0) return;
  throw new Refusal('conflict', {
    code: 'credential_exists',
    message: `${describeLevel(level)} already has a credential "${name}".`,
    hint: 'Edit that one, or choose another name.',
    path: 'name',
  });
}

export function editCredential(
  db: Database,
  keyring: Keyring,
  level: Level,
  name: string,
  { description, cloudIdentifier, secret, spaces, version }: CredentialFields & { version?: string },
): Promise<void> {
  return db.prisma.$transaction(async (tx) => {
    await tx.$executeRaw`SELECT FROM credentials WHERE level = ${columnsOf(level).level} AND name = ${name} FOR UPDATE`;
    requireVersion(`The credential "${name}"`, versionOfCredential(await find(tx, level, name)), version);
    await tx.credential.updateMany({
      where: { ...columnsOf(level), name },
      data: {
        description,
        cloudIdentifier,
        ...(secret && sealed(keyring, secret)),
        ...(spaces && (await allowing(tx, spaces))),
      },
    });
  });
}

export async function removeCredential(queries: Queries, level: Level, name: string): Promise<void> {
  await find(queries, level, name);
  await queries.credential.deleteMany({ where: { ...columnsOf(level), name } });
}

function usableIn(spaceId: number): Prisma.CredentialWhereInput {
  return {
    OR: [
      { level: spaceId },
      { level: ACCOUNT, OR: [{ allSpaces: true }, { allowedSpaceIds: { has: spaceId } }] },
    ],
  };
}

async function find(queries: Queries, level: Level, name: string): Promise<Credential> {
  const row = await queries.credential.findFirst({ where: { ...columnsOf(level), name } });
  if (row) return row;
  throw new Refusal('not_found', {
    code: 'credential_not_found',
    message: `${describeLevel(level)} has no credential "${name}".`,
  });
}

function sealed(keyring: Keyring, secret: CredentialSecret): Pick<Credential, 'type' | 'secret'> {
  return { type: secret.type, secret: keyring.seal('credential', secret) };
}

async function viewer(
  queries: Queries,
  keyring: Keyring,
): Promise<(row: Credential) => Required<CredentialView>> {
  const allowedSpacesOf = await allowanceReader(queries);
  return (row) => ({
    ...{ ...row, inherited: false, overridden: false },
    allowedSpaces: allowedSpacesOf(row),
    secret: keyring.open('credential', row.secret) as CredentialSecret,
    version: versionOfCredential(row),
  });
}

function versionOfCredential(row: Credential): string {
  return versionOf(row.secret, row.description, row.cloudIdentifier, row.allSpaces, row.allowedSpaceIds);
}
