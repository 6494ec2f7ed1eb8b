import { ACCOUNT } from '../access/spaces.ts';
import { secretTexts } from '../blueprint/secret-texts.ts';
import type { Parameter } from '../db/generated/client.ts';
import type { DatabaseContext } from '../environments/context.ts';
import { openGivenValues, openReferences, unseal } from '../environments/model/sealed.ts';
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
      await redactUsers(context, id, exposed.secrets);
      // The values come last, since they are what tells that the environment is still to do.
      await redactBoundRuns(context, id, exposed.secrets);
      await maskHistory(context, id, createMasker(exposed.secrets));
      await withEnvironment(context, id, (locked) => markValues(locked, exposed.secrets, parameter.key));
      isDone &&= !exposed.isRunning;
    }
    after = environments.at(-1)?.id;
  }
  return isDone;
}

/** The same for the inputs that an update has made sensitive, with the values that they had before it. */
export async function redactInputs(context: DatabaseContext): Promise<void> {
  const { prisma } = context.db;
  const due = await prisma.environment.findMany({
    where: { exposedUntil: { not: null } },
    select: {
      id: true,
      exposedUntil: true,
      revisions: {
        select: { inputs: true, references: true, declarations: true },
        orderBy: { number: 'desc' },
      },
    },
  });
  for (const { id, exposedUntil, revisions } of due) {
    const hidden = new Set<string>();
    const secrets: string[] = [];
    for (const revision of revisions) {
      for (const [name, { data, sensitive }] of Object.entries(openGivenValues(context.keyring, revision))) {
        if (sensitive) hidden.add(name);
        else if (hidden.has(name)) secrets.push(...secretTexts(data));
      }
    }
    await redactUsers(context, id, [...secrets, ...(await findTakenAsPlain(context, id, revisions))]);
    await redactBoundRuns(context, id, secrets);
    await maskHistory(context, id, createMasker(secrets));
    await withEnvironment(context, id, (locked) => markValues(locked, secrets));
    await prisma.environment.updateMany({ where: { id, exposedUntil }, data: { exposedUntil: null } });
  }
}

/** What other environments took as plain text of the outputs that this one has declared sensitive. */
async function findTakenAsPlain(
  { db: { prisma }, keyring }: DatabaseContext,
  providerId: string,
  revisions: { declarations: string }[],
): Promise<string[]> {
  const declared = revisions.flatMap(
    ({ declarations }) => unseal(keyring, 'declarations', declarations).outputs,
  );
  const hidden = new Set(declared.filter(({ sensitive }) => sensitive).map(({ name }) => name));
  const ofUsers = await prisma.revision.findMany({
    where: { environment: { providers: { some: { providerId } } } },
    select: { references: true },
  });
  return ofUsers
    .flatMap((revision) => Object.values(openReferences(keyring, revision)))
    .flatMap(({ id, outputs }) => (id === providerId ? Object.entries(outputs) : []))
    .flatMap(([name, { data, sensitive }]) => (hidden.has(name) && !sensitive ? secretTexts(data) : []));
}

/** Follows the secrets into every environment that has ever taken this one's outputs, directly or not. */
async function redactUsers(context: DatabaseContext, providerId: string, secrets: string[]): Promise<void> {
  const reached = new Set([providerId]);
  for (const id of reached) {
    for (const { environmentId } of await context.db.prisma.connection.findMany({
      where: { providerId: id },
    }))
      reached.add(environmentId);
    if (id === providerId) continue;
    await maskHistory(context, id, createMasker(secrets));
    await withEnvironment(context, id, (locked) => markValues(locked, secrets));
  }
}

/** The workflows that ran on the environment have read its values while those were still plain. */
async function redactBoundRuns(
  context: DatabaseContext,
  boundEnvironmentId: string,
  secrets: string[],
): Promise<void> {
  const masker = createMasker(secrets);
  const runs = await context.db.prisma.workflowRun.findMany({
    where: { boundEnvironmentId },
    select: { environmentId: true },
  });
  for (const { environmentId } of runs) {
    await maskHistory(context, environmentId, masker);
    await withEnvironment(context, environmentId, (locked) => markValues(locked, secrets));
  }
}
