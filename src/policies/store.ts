import { allowing } from '../access/allowance.ts';
import { findUser } from '../access/people/users.ts';
import { findSpace } from '../access/spaces.ts';
import { requireVersion, versionOf } from '../access/versions.ts';
import type { Catalog } from '../catalog/catalog.ts';
import { listRepositories, pickRepository } from '../catalog/repositories.ts';
import type { Database, Queries } from '../db/database.ts';
import { isUniqueViolation } from '../db/errors.ts';
import type { Prisma, RegoPolicy, Repository } from '../db/generated/client.ts';
import { fetchPage, type Paged, type Paging, searching } from '../db/paging.ts';
import { Refusal } from '../problem.ts';
import { missingKeys } from './data-keys.ts';
import { pinFile } from './pin.ts';

const SHOWN = { repository: { select: { space: { select: { name: true } } } } } as const;

export type PolicyView = Prisma.RegoPolicyGetPayload<{ include: typeof SHOWN }>;

type OwnColumns = 'name' | 'data' | 'isEnabled' | 'approverUsers' | 'approverGroups' | 'forbidsSelfApproval';

export type PolicyFields = Partial<Pick<RegoPolicy, OwnColumns>> & { spaces?: 'all' | string[] };

export interface PolicyFile {
  space: string;
  repository: string;
  path: string;
  commit?: string;
}

export function listPolicies(queries: Queries, paging: Paging): Promise<Paged<PolicyView>> {
  const where = searching(paging.search, 'name', 'path', 'packageName');
  return fetchPage(
    paging,
    (range) => queries.regoPolicy.findMany({ where, include: SHOWN, orderBy: { name: 'asc' }, ...range }),
    () => queries.regoPolicy.count({ where }),
  );
}

export async function findPolicy(queries: Queries, name: string): Promise<PolicyView> {
  const policy = await queries.regoPolicy.findUnique({ where: { name }, include: SHOWN });
  if (policy) return policy;
  throw new Refusal('not_found', { code: 'policy_not_found', message: `There is no policy "${name}".` });
}

export async function createPolicy(
  catalog: Catalog,
  file: PolicyFile,
  fields: PolicyFields & { name: string },
): Promise<PolicyView> {
  const { prisma } = catalog.db;
  const { name, data = '{}' } = fields;
  const columns = {
    ...(await columnsOf(prisma, fields)),
    ...(await allowing(prisma, fields.spaces ?? 'all')),
  };
  const pinned = await pinFile(catalog, await findRepository(catalog, file), file);
  return refusingTakenName(
    name,
    prisma.regoPolicy.create({ data: { ...columns, ...pinned, name, data }, include: SHOWN }),
  );
}

/** It needs neither git nor OPA, so a policy can always be disabled. */
export async function editPolicy(
  db: Database,
  name: string,
  fields: PolicyFields,
  version?: string,
): Promise<PolicyView> {
  const allowance = fields.spaces && (await allowing(db.prisma, fields.spaces));
  const columns = { ...(await columnsOf(db.prisma, fields)), ...allowance };
  return refusingTakenName(fields.name ?? name, save(db, name, columns, version));
}

/** Pins another commit, or another file. What is left out stays, but for the commit, which is then the newest. */
export async function repinPolicy(
  catalog: Catalog,
  name: string,
  { data, ...file }: Partial<PolicyFile> & Pick<PolicyFields, 'data'>,
  version?: string,
): Promise<PolicyView> {
  const before = await findPolicy(catalog.db.prisma, name);
  const {
    space = before.repository?.space.name,
    repository = before.repositoryName,
    path = before.path,
    commit,
  } = file;
  if (space === undefined) {
    throw new Refusal('conflict', {
      ...{
        code: 'repository_gone',
        hint: 'Say where its file is now, with "space_name" and "repository_name".',
      },
      message: `The policy's repository "${before.repositoryName}" has been disconnected.`,
    });
  }
  const pinned = await pinFile(catalog, await findRepository(catalog, { space, repository }), {
    path,
    commit,
  });
  const added = pinned.dataKeys.filter((key) => !before.dataKeys.includes(key));
  const missing = data === undefined ? missingKeys({ dataKeys: added, data: before.data }) : [];
  if (missing.length > 0) {
    throw new Refusal('invalid', {
      ...{ code: 'data_missing', path: 'data', hint: 'Send "data" with this request.' },
      message: `The file now reads ${missing.map((key) => `data.${key}`).join(', ')}, which the policy's data lacks.`,
    });
  }
  return save(catalog.db, name, { ...pinned, data }, version ?? versionOfPolicy(before));
}

/** The approvals that it has asked for stay open. */
export async function removePolicy(queries: Queries, name: string): Promise<void> {
  await findPolicy(queries, name);
  await queries.regoPolicy.deleteMany({ where: { name } });
}

export function versionOfPolicy(policy: PolicyView): string {
  return versionOf(policy);
}

function save(
  db: Database,
  name: string,
  data: Prisma.RegoPolicyUncheckedUpdateInput,
  version?: string,
): Promise<PolicyView> {
  return db.prisma.$transaction(async (tx) => {
    await tx.$executeRaw`SELECT FROM rego_policies WHERE name = ${name} FOR UPDATE`;
    requireVersion(`The policy "${name}"`, versionOfPolicy(await findPolicy(tx, name)), version);
    return tx.regoPolicy.update({ where: { name }, data, include: SHOWN });
  });
}

async function findRepository(
  catalog: Catalog,
  file: Pick<PolicyFile, 'space' | 'repository'>,
): Promise<Repository> {
  const space = await findSpace(catalog.db.prisma, file.space);
  return pickRepository(await listRepositories(catalog, space), space, file.repository);
}

/** Refuses approvers who do not exist, since a request would wait for them in vain. */
async function columnsOf(
  queries: Queries,
  fields: PolicyFields,
): Promise<Partial<Pick<RegoPolicy, OwnColumns>>> {
  const { name, data, isEnabled, forbidsSelfApproval, approverUsers } = fields;
  for (const email of approverUsers ?? []) await findUser(queries, email, 'invalid');
  const approverGroups = fields.approverGroups?.map((group) => group.toLowerCase());
  for (const group of approverGroups ?? []) {
    if ((await queries.$executeRaw`SELECT FROM groups WHERE lower(name) = ${group}`) > 0) continue;
    throw new Refusal('invalid', {
      code: 'group_not_found',
      path: 'approver_groups',
      message: `There is no group "${group}".`,
    });
  }
  return { name, data, isEnabled, forbidsSelfApproval, approverUsers, approverGroups };
}

async function refusingTakenName(name: string, write: Promise<PolicyView>): Promise<PolicyView> {
  try {
    return await write;
  } catch (error) {
    if (!isUniqueViolation(error)) throw error;
    const message = `There is already a policy "${name}".`;
    throw new Refusal('conflict', {
      code: 'policy_exists',
      path: 'name',
      message,
      hint: 'Choose another name.',
    });
  }
}
