import { type Caller, seesAllEnvironments } from '../../access/people/caller.ts';
import type { EnvironmentStatus, Prisma, Space } from '../../db/generated/client.ts';
import { containing, escapeLike } from '../../db/paging.ts';
import type { DatabaseContext } from '../context.ts';
import { LIVE } from '../status.ts';
import { findTracked, UNREAD, UNREAD_OF_RUN } from '../store/detail.ts';
import { listGrainTroubles } from '../store/grains.ts';
import { runsVisibleTo, visibleTo } from '../store/relationships.ts';
import { loadShownRevisions } from '../store/revisions.ts';
import { type EnvironmentView, findOwners, headOf, viewEnvironment } from './environment.ts';
import { viewReferences } from './sharing.ts';

export interface EnvironmentFilter {
  /** Only what they may see is listed. */
  caller: Caller;
  /** The runs of workflows are left out unless they are asked for. */
  runs?: 'only' | 'too';
  /** The environment that a run is bound to. */
  boundTo?: string;
  statuses?: EnvironmentStatus[];
  /** Whether those that wait for a person count, whatever `statuses` says. */
  awaiting?: boolean;
  /** Part of the name, in any letter case. */
  name?: string;
  blueprintName?: string;
  repositoryName?: string;
  ownerEmail?: string;
  /** Leaves out what an earlier user with this address had. */
  participant?: string;
  automation?: boolean;
  isPublished?: boolean;
  /** All must match; one without a value matches any. */
  labels?: { key: string; value?: string }[];
}

export interface Page {
  skip: number;
  take: number;
  sortBy: 'startedAt' | 'scheduledEndAt' | 'name' | 'blueprintName' | 'ownerEmail' | 'status';
  direction: 'asc' | 'desc';
}

export async function listEnvironments(
  { db, keyring }: DatabaseContext,
  space: Space,
  filter: EnvironmentFilter,
  page: Page,
): Promise<EnvironmentView[]> {
  const rows = await db.prisma.environment.findMany({
    where: matching(space, filter),
    omit: { ...UNREAD, participants: false },
    include: {
      workflowRun: { omit: UNREAD_OF_RUN },
      file: { where: { isRegistered: true }, select: { repositoryName: true, path: true, isEnabled: true } },
    },
    orderBy: [{ [page.sortBy]: page.direction }, { id: 'asc' }],
    skip: page.skip,
    take: page.take,
  });
  const ids = rows.map(({ id }) => id);
  const revisions = await loadShownRevisions(db.prisma, rows);
  const tracked = await findTracked(db.prisma, ids);
  const troubles = await listGrainTroubles(db.prisma, ids);
  const shown = rows.map((row) => ({ ...row, references: revisions.get(row.id)?.references ?? null }));
  const references = await viewReferences({ db, keyring }, shown);
  const ownerOf = await findOwners(db.prisma, rows);
  return rows.flatMap(({ participants, file, ...row }) => {
    const revision = revisions.get(row.id);
    if (!revision) return [];
    const own = troubles.filter(({ environmentId }) => environmentId === row.id);
    return {
      ...viewEnvironment(keyring, { ...row, ...revision }, own, references.get(row.id)),
      owner: participants.includes(row.ownerEmail.toLowerCase()) ? ownerOf(row.ownerEmail) : undefined,
      file: file ?? undefined,
      head: headOf(tracked, row.id),
    };
  });
}

/** Counting reads every row that matches, so the whole of a space comes from its tally. */
export async function countEnvironments(
  { db }: DatabaseContext,
  space: Space,
  filter: EnvironmentFilter,
): Promise<number> {
  const { caller, ...conditions } = filter;
  if (
    !seesAllEnvironments(caller, space.id) ||
    Object.values<unknown>(conditions).some((value) => value !== undefined)
  )
    return db.prisma.environment.count({ where: matching(space, filter) });
  const { _sum } = await db.prisma.tally.aggregate({ where: { spaceId: space.id }, _sum: { change: true } });
  return _sum.change ?? 0;
}

/** Gives how many environments of a blueprint have not ended. */
export async function countLiveEnvironments(
  { db }: DatabaseContext,
  space: Space,
): Promise<(repository: string, blueprint: string) => number> {
  const groups = await db.prisma.environment.groupBy({
    by: ['repositoryName', 'blueprintName'],
    where: { spaceId: space.id, status: { in: LIVE } },
    _count: true,
  });
  return (repository, blueprint) =>
    groups.find((group) => group.repositoryName === repository && group.blueprintName === blueprint)
      ?._count ?? 0;
}

function matching(space: Space, filter: EnvironmentFilter): Prisma.EnvironmentWhereInput {
  return {
    spaceId: space.id,
    isWorkflow: filter.runs === 'too' ? undefined : filter.runs === 'only',
    workflowRun: filter.boundTo === undefined ? undefined : { boundEnvironmentId: filter.boundTo },
    repositoryName: filter.repositoryName,
    AND: [
      (filter.runs ? runsVisibleTo : visibleTo)(filter.caller, space.id),
      inStatus(filter),
      ...(filter.labels ?? []).map(hasLabel),
    ],
    name: filter.name === undefined ? undefined : containing(filter.name),
    blueprintName: filter.blueprintName,
    ownerEmail:
      filter.ownerEmail === undefined
        ? undefined
        : { equals: escapeLike(filter.ownerEmail), mode: 'insensitive' },
    participants: filter.participant === undefined ? undefined : { has: filter.participant },
    automation: filter.automation,
    isPublished: filter.isPublished,
  };
}

function hasLabel(label: { key: string; value?: string }): Prisma.EnvironmentWhereInput {
  const isEnabled = [true, false].find((each) => fileLabel(each) === `${label.key}:${label.value ?? ''}`);
  return isEnabled === undefined
    ? { labels: { array_contains: [label] } }
    : { file: { isRegistered: true, isEnabled } };
}

/** The system label of an environment that a registered file keeps. */
export function fileLabel(isEnabled: boolean): string {
  return isEnabled ? 'EaC:Active' : 'EaC:Inactive';
}

function inStatus({ statuses, awaiting }: EnvironmentFilter): Prisma.EnvironmentWhereInput {
  if (!statuses) return {};
  if (awaiting === undefined) return { status: { in: statuses } };
  const others = { status: { in: statuses }, awaiting: 0 };
  return awaiting ? { OR: [others, { awaiting: { gt: 0 } }] } : others;
}
