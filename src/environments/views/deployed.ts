import type { ActionDefinition } from '../../blueprint/model.ts';
import type { Schedule } from '../../db/generated/client.ts';
import type { Resource } from '../../protocol/messages.ts';
import type { DatabaseContext } from '../context.ts';
import { unseal } from '../model/sealed.ts';
import { offerInputs } from '../planning/inputs.ts';
import { CURRENT_GRAINS, loadGrains, readerOf } from '../store/grains.ts';
import { DRIFT_SCHEDULE } from '../store/schedules.ts';

// What a live environment consists of, and what can be run against it.

export interface ActionView extends ActionDefinition {
  grain: string;
  dueAt?: Date;
}

export async function listResources(
  { db, keyring }: DatabaseContext,
  environmentId: string,
): Promise<(Resource & Record<'grain' | 'kind', string>)[]> {
  const grains = await db.prisma.$queryRaw<Record<'grain' | 'kind' | 'resources', string>[]>`
    SELECT path AS grain, kind, resources FROM ${CURRENT_GRAINS} g
    WHERE environment_id = ${environmentId} AND resources IS NOT NULL AND status <> 'destroyed' ORDER BY rank, position`;
  return grains.flatMap(({ resources, ...grain }) =>
    unseal(keyring, 'resources', resources).map((resource) => ({ ...resource, ...grain })),
  );
}

/** Those of the deployed grains, as they were deployed. */
export async function listActions(
  { db: { prisma }, keyring }: DatabaseContext,
  spaceId: number,
  environmentId: string,
): Promise<ActionView[]> {
  const schedules = await prisma.schedule.findMany({ where: { environmentId, isHeld: false } });
  const actions: ActionView[] = [];
  for (const { key, path, deployed, scope, status } of await loadGrains(
    readerOf(prisma, keyring, environmentId),
  )) {
    for (const action of scope && status !== 'destroyed' ? (deployed.definition.actions ?? []) : []) {
      actions.push({
        ...{ ...action, grain: path },
        parameters: await offerInputs(prisma, keyring, spaceId, action.parameters),
        dueAt:
          schedules.find((each) => each.grainKey === key && each.action === action.name)?.dueAt ?? undefined,
      });
    }
  }
  return actions;
}

export function findDriftSchedule({ db }: DatabaseContext, environmentId: string): Promise<Schedule | null> {
  return db.prisma.schedule.findFirst({ where: { environmentId, ...DRIFT_SCHEDULE } });
}
