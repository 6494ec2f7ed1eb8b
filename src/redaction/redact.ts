import { ACCOUNT } from '../access/spaces.ts';
import type { Parameter } from '../db/generated/client.ts';
import type { DatabaseContext } from '../environments/context.ts';
import { withEnvironment } from '../environments/store/lock.ts';
import { createMasker } from '../masking/masker.ts';
import { findExposed } from './exposed.ts';
import { maskHistory } from './history.ts';
import { markValues } from './values.ts';

const ENVIRONMENTS_A_READ = 200;

/**
 * Takes the parameters that were made sensitive out of all that environments show. It may be cut short or run twice at
 * once. A parameter stays due while a run that began without knowing of it is under way.
 */
export async function redactParameters(context: DatabaseContext): Promise<void> {
  const { prisma } = context.db;
  for (const parameter of await prisma.parameter.findMany({ where: { exposedUntil: { not: null } } })) {
    const { level, key, exposedUntil, sensitive } = parameter;
    if (sensitive && !(await redactEverywhere(context, parameter))) continue;
    await prisma.parameter.updateMany({ where: { level, key, exposedUntil }, data: { exposedUntil: null } });
  }
}

async function redactEverywhere(context: DatabaseContext, parameter: Parameter): Promise<boolean> {
  let isDone = true;
  for (let after: string | undefined = ''; after !== undefined;) {
    const environments: { id: string }[] = await context.db.prisma.environment.findMany({
      where: { id: { gt: after }, spaceId: parameter.level === ACCOUNT ? undefined : parameter.level },
      select: { id: true },
      orderBy: { id: 'asc' },
      take: ENVIRONMENTS_A_READ,
    });
    for (const { id } of environments) {
      const exposed = await findExposed(context, id, parameter);
      if (!exposed) continue;
      // The values come last, since they are what tells that the environment is still to do.
      await maskHistory(context, id, createMasker(exposed.secrets));
      await withEnvironment(context, id, (locked) => markValues(locked, parameter.key, exposed.secrets));
      isDone &&= !exposed.isRunning;
    }
    after = environments.at(-1)?.id;
  }
  return isDone;
}
