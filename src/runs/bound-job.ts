import type { DatabaseContext } from '../environments/context.ts';
import { asDeployed } from '../environments/model/graph.ts';
import { unseal } from '../environments/model/sealed.ts';
import { credentialsOf, rendererFor } from '../environments/planning/prepare.ts';
import { bindCredentials } from '../environments/store/bindings.ts';
import { loadGrains, readerOf } from '../environments/store/grains.ts';
import { executedKind } from '../grains/kinds.ts';
import type { BoundEnvironment, BoundGrain } from '../grains/sdk/bound.ts';
import { problemOf, Refusal } from '../problem.ts';
import type { Assignment } from '../protocol/api.ts';
import type { HostKey } from '../protocol/messages.ts';

type Described = Pick<
  Assignment,
  'id' | 'environmentId' | 'spaceId' | 'spec' | 'credentials' | 'hostKeys' | 'warnings' | 'refusal'
>;

const NOT_BOUND = {
  code: 'not_a_bound_workflow',
  message: 'The grain acts on the environment of a workflow, and this run is bound to none.',
};

/**
 * Adds what a workflow's job asks of the environment that it is bound to. That is read now, and not when the run was
 * queued, because the environment may have been updated since.
 */
export async function withBoundEnvironment<Run extends Described>(
  context: DatabaseContext,
  run: Run,
): Promise<Run> {
  const { spec } = run;
  const { binding } = executedKind(spec.kind);
  if (run.refusal || !binding?.isNeeded(spec.job)) return run;
  try {
    const { bound, hostKeys } = await loadBound(context, run);
    const { job, logins, secrets = [], warnings = [] } = await binding.complete(spec.job, bound);
    return {
      ...run,
      spec: { ...spec, job, secrets: [...spec.secrets, ...secrets] },
      credentials: firstOfEach([...run.credentials, ...(logins ?? [])], ({ name }) => name),
      hostKeys: firstOfEach(
        [...(logins ? hostKeys : []), ...run.hostKeys],
        ({ host, type }) => `${host} ${type}`,
      ),
      warnings: [...run.warnings, ...warnings],
    };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { ...run, refusal: problemOf(error) };
  }
}

async function loadBound(
  context: DatabaseContext,
  run: Described,
): Promise<{ bound: BoundEnvironment; hostKeys: HostKey[] }> {
  const { db, keyring } = context;
  const found = await db.prisma.workflowRun.findUnique({
    where: { environmentId: run.environmentId },
    include: { boundEnvironment: true },
  });
  if (!found?.boundEnvironment) throw new Refusal('conflict', NOT_BOUND);
  const { boundEnvironment: environment, grainPath, resourceId, resourceTypes, seesSecrets } = found;
  const environmentId = environment.id;
  const { agent, offlineSeconds } = await db.prisma.run.findUniqueOrThrow({
    where: { id: run.id },
    select: { agent: true, offlineSeconds: true },
  });
  return {
    bound: {
      ...{ agent, resourceTypes, name: environment.name, maySeeSecrets: seesSecrets },
      resource:
        grainPath === null || resourceId === null ? undefined : { grain: grainPath, name: resourceId },
      secrets: environment.secrets === null ? [] : unseal(keyring, 'secrets', environment.secrets),
      grains: await loadBoundGrains(context, environmentId, run.spaceId),
    },
    // These are the keys that the environment's own runs have on this agent.
    hostKeys: await db.prisma.hostKey.findMany({
      where: {
        environmentId,
        ...(offlineSeconds === null ? { isRemote: false } : { agent: { in: [agent, ''] } }),
      },
      select: { host: true, type: true, key: true },
    }),
  };
}

async function loadBoundGrains(
  { db: { prisma }, keyring }: DatabaseContext,
  environmentId: string,
  spaceId: number,
): Promise<BoundGrain[]> {
  const [grains, records, deploys] = await Promise.all([
    loadGrains(readerOf(prisma, keyring, environmentId)),
    prisma.grain.findMany({
      where: { environmentId },
      select: { key: true, deployment: true, resources: true },
    }),
    prisma.$queryRaw<{ key: string; agent: string }[]>`
      SELECT DISTINCT ON (grain_key) grain_key AS key, agent FROM runs
      WHERE environment_id = ${environmentId} AND phase = 'deploy' AND (took_effect OR status = 'running')
      ORDER BY grain_key, attempt DESC`,
  ]);
  return grains.flatMap(({ key, path, status, deployed, scope }) => {
    if (!scope || status === 'destroyed' || deployed.type !== 'grain') return [];
    const { deployment, resources } = records.find((record) => record.key === key) ?? {};
    // The names come from the blueprint and not from the record, which an agent writes.
    const names = (): string[] => credentialsOf(deployed, rendererFor(asDeployed(deployed, scope), scope));
    return {
      ...{ path, kind: deployed.definition.kind },
      agent: deploys.find((deploy) => deploy.key === key)?.agent,
      deployment: deployment ? unseal(keyring, 'deployment', deployment) : undefined,
      resources: resources ? unseal(keyring, 'resources', resources) : [],
      loadCredentials: () => bindCredentials(prisma, keyring, { id: environmentId, spaceId }, names()),
    };
  });
}

function firstOfEach<Item>(items: Item[], keyOf: (item: Item) => string): Item[] {
  const firsts = new Map<string, Item>();
  for (const item of items) if (!firsts.has(keyOf(item))) firsts.set(keyOf(item), item);
  return [...firsts.values()];
}
