import { type Caller, seesAllEnvironments } from '../../access/people/caller.ts';
import type { Change, Space } from '../../db/generated/client.ts';
import type { DatabaseContext } from '../context.ts';
import { visibleTo } from '../store/relationships.ts';

export interface ChangeFilter extends Partial<Pick<Change, 'target' | 'actor' | 'environmentId'>> {
  /** Only the changes of environments that they may see are listed. */
  caller: Caller;
  from?: Date;
  to?: Date;
}

export interface ChangeView extends Pick<Change, 'at' | 'environmentId' | 'actor' | 'target' | 'summary'> {
  environment: { name: string };
  run: Record<'operationId' | 'grainPath', string>;
}

/** Newest first. Each filter has an index that gives this order, so the history's size does not matter. */
export function listChanges(
  { db }: DatabaseContext,
  space: Space,
  { caller, from, to, target, actor, environmentId }: ChangeFilter,
  page: { skip: number; take: number },
): Promise<ChangeView[]> {
  return db.prisma.change.findMany({
    ...page,
    where: {
      ...{ target, actor, environmentId, spaceId: space.id, at: { gte: from, lt: to } },
      environment: seesAllEnvironments(caller, space.id) ? undefined : visibleTo(caller, space.id),
    },
    include: {
      environment: { select: { name: true } },
      run: { select: { operationId: true, grainPath: true } },
    },
    orderBy: [{ at: 'desc' }, { id: 'desc' }],
  });
}
