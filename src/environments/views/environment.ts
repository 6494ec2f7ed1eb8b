import type { Keyring } from '../../access/keyring.ts';
import type { InputDefinition, OutputDefinition } from '../../blueprint/model.ts';
import type { Value, Values } from '../../blueprint/scope.ts';
import type { Queries } from '../../db/database.ts';
import type { Grain, Space } from '../../db/generated/client.ts';
import type { Json } from '../../json.ts';
import { MASK } from '../../masking/masker.ts';
import { type Problem, Refusal } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import { shownPath } from '../model/graph.ts';
import { type Drift, readDrift } from '../model/operations.ts';
import type { Reference } from '../model/references.ts';
import { unseal } from '../model/sealed.ts';
import type { EnvironmentTag } from '../model/tags.ts';
import type { Label } from '../planning/plan-launch.ts';
import { hasSettled } from '../status.ts';
import type { EnvironmentRow, KeepingFile, Owner, Tracked } from '../store/detail.ts';

/** An environment as users see it: opened, with sensitive values masked. */
export interface EnvironmentView extends Omit<
  EnvironmentRow,
  'declarations' | 'inputs' | 'references' | 'outputs' | 'errors' | 'warnings' | 'labels' | 'tags'
> {
  inputDefinitions: InputDefinition[];
  inputs: { name: string; value: Json; sensitive: boolean }[];
  outputs: { name: string; value: Json; sensitive: boolean; kind?: string; quick: boolean }[];
  references: ReferenceView[];
  errors: Problem[];
  warnings: Problem[];
  labels: Label[];
  tags: EnvironmentTag[];
  /** The commit that is deployed from a branch, and that branch's newest. */
  head?: Pick<Tracked, 'commit' | 'latest'>;
  owner?: Owner;
  file?: KeepingFile;
  /** Of each grain that has been checked since its last deploy. */
  drifts: Drift[];
  /** It is a workflow's run that has yet to start. */
  isWaiting: boolean;
}

const WAITING: Problem = {
  code: 'waiting_for_environment',
  message: 'The environment that this run is bound to is being changed. The run starts once that is over.',
};

/** An environment that this one uses, named as it was when it was chosen. */
export interface ReferenceView extends Pick<Reference, 'id' | 'name' | 'spaceName'> {
  reference: string;
  /** Those that an update would take anew. */
  changedOutputs: string[];
}

export function notFound(space: Space, id: string): Refusal {
  return new Refusal('not_found', {
    code: 'environment_not_found',
    message: `The space "${space.name}" has no environment "${id}".`,
    hint: 'Use the id that the launch returned, not the name.',
  });
}

/** Waits until nothing more will happen by itself, or a person is needed. */
export async function waitUntilSettled(
  { db }: DatabaseContext,
  space: Space,
  id: string,
  signal: AbortSignal,
): Promise<void> {
  const settled = async (): Promise<boolean> => {
    const row = await db.prisma.environment.findUnique({
      where: { id, spaceId: space.id },
      select: { status: true, awaiting: true },
    });
    return !row || hasSettled(row.status) || row.awaiting > 0;
  };
  await db.notifications.until(`environment:${id}`, settled, signal);
}

/** Waits for the teardowns that are under way in the space, or with none given in any, unless the signal aborts. */
export async function waitForTeardowns(
  context: DatabaseContext,
  spaceId: number | undefined,
  signal: AbortSignal,
): Promise<void> {
  const ending = await context.db.prisma.environment.findMany({
    where: { spaceId, status: { in: ['cancelling', 'terminating'] } },
    select: { id: true, space: true },
  });
  for (const { id, space } of ending) await waitUntilSettled(context, space, id, signal);
}

export function viewEnvironment(
  keyring: Keyring,
  { declarations, ...row }: EnvironmentRow,
  grains: Pick<Grain, 'path' | 'error' | 'drift'>[],
  references: ReferenceView[] = [],
): EnvironmentView {
  const declared = unseal(keyring, 'declarations', declarations);
  const isWaiting = row.workflowRun?.begunAt === null && !row.endedAt;
  return {
    ...row,
    isWaiting,
    references,
    inputDefinitions: declared.inputs,
    inputs: Object.entries(unseal(keyring, 'inputs', row.inputs)).map(([name, value]) => ({
      name,
      ...shown(value),
    })),
    outputs: viewOutputs(keyring, declared.outputs, row),
    drifts: row.endedAt ? [] : grains.flatMap(({ drift }) => readDrift(drift) ?? []),
    errors: [
      ...grains.flatMap(({ path, error }) =>
        error === null ? [] : aboutGrain(path, withFittingHint(JSON.parse(error) as Problem, row)),
      ),
      ...(JSON.parse(row.errors) as Problem[]),
    ],
    warnings: [...(isWaiting ? [WAITING] : []), ...(JSON.parse(row.warnings) as Problem[])],
    labels: row.labels as Label[],
    tags: row.tags as EnvironmentTag[],
  };
}

export function viewOutputs(
  keyring: Keyring,
  declared: OutputDefinition[],
  row: Pick<EnvironmentRow, 'outputs'>,
): EnvironmentView['outputs'] {
  const outputs = new Map(Object.entries(outputsOf(keyring, row)));
  return declared.flatMap(({ name, kind, quick }) => {
    const value = outputs.get(name);
    return value ? [{ name, kind, quick, ...shown(value) }] : [];
  });
}

/** A lost run's hint is to reconcile, which a workflow's run does not accept. */
function withFittingHint(problem: Problem, { workflowRun }: Pick<EnvironmentRow, 'workflowRun'>): Problem {
  const hint =
    'It may have got further than its log shows. Check what it did before you run the workflow again.';
  return workflowRun && problem.code === 'interrupted' ? { ...problem, hint } : problem;
}

export function aboutGrain(stored: string, problem: Problem): Problem {
  const path = shownPath(stored);
  return { ...problem, path, message: `Grain "${path}": ${problem.message}` };
}

export function shown({ data, sensitive }: Value): { value: Json; sensitive: boolean } {
  return { value: sensitive ? MASK : data, sensitive };
}

export function outputsOf(keyring: Keyring, { outputs }: Pick<EnvironmentRow, 'outputs'>): Values {
  return outputs === null ? {} : unseal(keyring, 'outputs', outputs);
}

/** Gives the user behind an owner's address. A launch may name an owner who is no user. */
export async function findOwners(
  queries: Queries,
  environments: { ownerEmail: string }[],
): Promise<(email: string) => Owner | undefined> {
  const users = await queries.user.findMany({
    where: { email: { in: environments.map(({ ownerEmail }) => ownerEmail.toLowerCase()) } },
    select: { email: true, firstName: true, lastName: true, createdAt: true },
  });
  const byEmail = new Map(users.map((user) => [user.email, user]));
  return (email) => byEmail.get(email.toLowerCase());
}

/** Grains count first, since an update can catch them up. The blueprint counts when none of them tracks a branch. */
export function headOf(tracked: Tracked[], id: string): Tracked | undefined {
  const own = tracked.filter(({ environmentId }) => environmentId === id);
  const used = own.filter(({ inUse }) => inUse);
  return (
    used.find(({ commit, latest }) => commit !== latest) ?? used[0] ?? own.find(({ key }) => key === null)
  );
}
