import { pinKey } from '../blueprint/source.ts';
import type { DatabaseContext } from '../environments/context.ts';
import { unseal } from '../environments/model/sealed.ts';
import { bindCredentials } from '../environments/store/bindings.ts';
import { openValueStore } from '../environments/store/large-values.ts';
import { executedKind } from '../grains/kinds.ts';
import type { Json } from '../json.ts';
import { type Problem, problemOf, Refusal } from '../problem.ts';
import type { Assignment, RunSpec } from '../protocol/api.ts';
import { withBoundEnvironment } from './bound-job.ts';
import { policiesOf } from './policies.ts';
import type { ClaimedRow, HeldRun } from './store/leases.ts';
import { listDeployTasks } from './store/tasks.ts';

/** All that an agent is told of a run that it has claimed. */
export async function describeRun(
  context: DatabaseContext,
  row: ClaimedRow,
): Promise<Omit<Assignment, 'token' | 'waitedMs' | 'isConfirmed'>> {
  const { db, keyring } = context;
  const { id, environmentId, spaceId, grainPath: grain, grainKey: stateName, hostKeys, secrets } = row;
  const spec = await openValueStore(db.prisma, keyring, environmentId).open('spec', row.spec);
  const phase =
    row.phase === 'preview' || row.phase === 'drift_check' ? (spec.dryRun?.of ?? 'deploy') : row.phase;
  const { declaredOutputs, requiredOutputs, sensitiveOutputs } = unseal(
    keyring,
    'definition',
    row.definition,
  ).definition;
  return withBoundEnvironment(context, {
    ...{ id, environmentId, spaceId, grain, stateName, phase, spec, hostKeys },
    ...(await loadCredentials(context, row, spec)),
    expected:
      row.phase === 'deploy'
        ? { declaredOutputs, requiredOutputs, sensitiveOutputs }
        : { declaredOutputs: [], requiredOutputs: [], sensitiveOutputs },
    tags: row.tags.map(({ name, value }) => [name, value]),
    warnings: JSON.parse(row.warnings) as Problem[],
    earlierSecrets: secrets === null ? [] : unseal(keyring, 'secrets', secrets),
    hasPolicies: row.policyPackages.some((name) => name === policiesOf(row, spec)?.package),
    trees: await findTrees(context, row, spec),
    approvedPlan: spec.planRunId === undefined ? undefined : await loadPlan(context, spec.planRunId),
    deployment: await loadDeployment(context, row, spec),
    workspacePath: row.workspacePath ?? undefined,
  });
}

async function loadCredentials(
  { db, keyring }: DatabaseContext,
  { environmentId: id, spaceId }: ClaimedRow,
  spec: RunSpec,
): Promise<Pick<Assignment, 'credentials' | 'refusal'>> {
  try {
    return { credentials: await bindCredentials(db.prisma, keyring, { id, spaceId }, spec.credentials) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { credentials: [], refusal: problemOf(error) };
  }
}

/** The trees of the run's own sources. An environment that has ended holds none. */
export async function findTrees(
  { db, keyring }: DatabaseContext,
  { environmentId, revision }: Pick<HeldRun, 'environmentId' | 'revision'>,
  { sources }: RunSpec,
): Promise<Assignment['trees']> {
  if (sources.length === 0) return {};
  const pins = await db.prisma.pin.findMany({
    where: { environmentId, revision, key: { in: sources.map(pinKey) } },
    include: { tree: true },
  });
  return Object.fromEntries(
    pins.flatMap(({ key, tree, secretOrigin, ...pin }) => {
      const { path } = secretOrigin === null ? pin : unseal(keyring, 'origin', secretOrigin);
      return tree
        ? [[key, { id: tree.id, modifiedAt: tree.createdAt.toISOString(), path: path ?? undefined }]]
        : [];
    }),
  );
}

async function loadPlan({ db, keyring }: DatabaseContext, id: string): Promise<string> {
  const { plan } = await db.prisma.run.findUniqueOrThrow({ where: { id }, select: { plan: true } });
  if (plan === null) throw new Error('The approved plan is gone.');
  return unseal(keyring, 'plan', plan);
}

async function loadDeployment(
  { db, keyring }: DatabaseContext,
  { deployment, environmentId, grainKey, phase, attempt }: ClaimedRow,
  spec: RunSpec,
): Promise<Json | undefined> {
  if (deployment !== null) return unseal(keyring, 'deployment', deployment);
  const { inferDeployment } = executedKind(spec.kind);
  if (!inferDeployment || (phase === 'deploy' && attempt === 1)) return undefined;
  return inferDeployment(await listDeployTasks(db.prisma, environmentId, grainKey));
}
