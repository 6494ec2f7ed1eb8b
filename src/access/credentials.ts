import { parseRemoteUrl } from '../blueprint/remote-url.ts';
import { didYouMean } from '../blueprint/suggest.ts';
import type { Queries } from '../db/database.ts';
import type { Credential, Prisma } from '../db/generated/client.ts';
import { type Problem, Refusal } from '../problem.ts';
import type { CredentialSecret } from '../protocol/credentials.ts';
import { allowanceReader, allowing } from './allowance.ts';
import type { Keyring } from './keyring.ts';
import { ACCOUNT, columnsOf, describeLevel, type Level } from './spaces.ts';

/** By Torque's identifiers. */
const GIT_HOSTS = new Map([
  ['github', 'github.com'],
  ['gitlab', 'gitlab.com'],
  ['bitbucket', 'bitbucket.org'],
  ['azuredevops', 'dev.azure.com'],
]);

export interface CredentialFields {
  description?: string;
  cloudIdentifier?: string;
  secret?: CredentialSecret;
  /** The names of the spaces that may use an account's credential. */
  spaces?: 'all' | string[];
}

/** Everything but the secret, which is never shown. */
export interface CredentialView extends Pick<
  Credential,
  'name' | 'description' | 'type' | 'cloudIdentifier' | 'allSpaces'
> {
  allowedSpaces: string[];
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

export async function listCredentials(queries: Queries, level: Level): Promise<CredentialView[]> {
  const rows = await queries.credential.findMany({ where: columnsOf(level), orderBy: { name: 'asc' } });
  return rows.map(await viewer(queries));
}

export async function readCredential(queries: Queries, level: Level, name: string): Promise<CredentialView> {
  return (await viewer(queries))(await find(queries, level, name));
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
    hint: 'Change it with PUT.',
  });
}

export async function editCredential(
  queries: Queries,
  keyring: Keyring,
  level: Level,
  name: string,
  changes: CredentialFields,
): Promise<void> {
  const { description, cloudIdentifier, secret, spaces } = changes;
  await find(queries, level, name);
  await queries.credential.updateMany({
    where: { ...columnsOf(level), name },
    data: {
      description,
      cloudIdentifier,
      ...(secret && sealed(keyring, secret)),
      ...(spaces && (await allowing(queries, spaces))),
    },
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

async function viewer(queries: Queries): Promise<(row: Credential) => CredentialView> {
  const allowedSpacesOf = await allowanceReader(queries);
  return (row) => {
    const { name, description, type, cloudIdentifier, allSpaces } = row;
    return { name, description, type, cloudIdentifier, allSpaces, allowedSpaces: allowedSpacesOf(row) };
  };
}
