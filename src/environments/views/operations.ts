import type { Keyring } from '../../access/keyring.ts';
import type { Value, Values } from '../../blueprint/scope.ts';
import type { Operation, OperationStatus, Prisma, StepEffect } from '../../db/generated/client.ts';
import { StepStatus } from '../../db/generated/enums.ts';
import { fetchPage, type Paged, type Paging, searching } from '../../db/paging.ts';
import { isSameJson } from '../../json-text.ts';
import type { Json, JsonObject } from '../../json.ts';
import { MASK } from '../../masking/masker.ts';
import { type Problem, Refusal } from '../../problem.ts';
import type { Change } from '../../protocol/messages.ts';
import type { DatabaseContext } from '../context.ts';
import { CHANGING } from '../model/operations.ts';
import { openGivenValues, unseal } from '../model/sealed.ts';
import { accepts, wasDeclined } from '../status.ts';
import { findDrifted, findWholeRevisions, listStepHistory, type StepHistory } from '../store/history.ts';
import { aboutGrain, shown } from './environment.ts';

/** Of each grain, in one reply. The space's changes have the rest. */
const MOST_CHANGES = 1000;

export interface OperationView extends Omit<Operation, 'status' | 'options' | 'errors'> {
  status: OperationStatus | 'awaiting';
  commit: Record<'before' | 'after', string | null>;
  /** Those that it gave or changed. Sensitive values are masked. */
  inputs: { name: string; before: Json; after: Json }[];
  options: JsonObject;
  errors: Problem[];
  /** Its revision is the environment's now. */
  isCurrent: boolean;
  canRollBack: boolean;
  hasFoundDrift: boolean;
}

export const STEP_OUTCOMES = [...Object.values(StepStatus), 'awaiting', 'skipped'] as const;

export interface StepView {
  path: string;
  outcome: (typeof STEP_OUTCOMES)[number];
  effect: StepEffect;
  note?: string;
  changes: Change[];
  /** An action's. Sensitive values are masked. */
  outputs?: JsonObject;
}

const NOTES: Partial<Record<StepStatus, string>> = {
  pending: 'It has not started.',
  running: 'It is under way.',
  failed: 'It failed.',
  cancelled: 'It was cancelled.',
  denied: 'Its approval was denied.',
};

/** Newest first. */
export function listOperations(
  context: DatabaseContext,
  environmentId: string,
  { kind, ...paging }: Paging & { kind?: Operation['kind'][] },
): Promise<Paged<OperationView>> {
  const where = {
    environmentId,
    kind: kind && { in: kind },
    ...searching(paging.search, 'actor', 'comment'),
  };
  return fetchPage(
    paging,
    (range) => viewOperations(context, where, range),
    () => context.db.prisma.operation.count({ where }),
  );
}

/** A diff may show what was on a host before, so it is only for those who may `reveal` outputs. */
export async function readOperation(
  context: DatabaseContext,
  environmentId: string,
  id: string,
  reveal: Record<'diffs' | 'outputs', boolean>,
): Promise<OperationView & { steps: StepView[] }> {
  const [operation] = await viewOperations(context, { environmentId, id });
  if (!operation) throw operationNotFound(id);
  const steps = await listStepHistory(context.db.prisma, operation, MOST_CHANGES);
  return { ...operation, steps: steps.map((step) => viewStep(context.keyring, operation, step, reveal)) };
}

export function operationNotFound(id: string): Refusal {
  return new Refusal('not_found', {
    code: 'operation_not_found',
    message: `The environment has no operation "${id}".`,
    hint: "The environment's /operations lists them.",
  });
}

function viewStep(
  keyring: Keyring,
  { kind }: OperationView,
  step: StepHistory,
  reveal: Record<'diffs' | 'outputs', boolean>,
): StepView {
  const { path, effect, status, skipped, isAwaiting, formerPath } = step;
  const {
    note,
    changes = step.changes,
    outputs,
    isLeftOut,
  } = step.findings === null ? {} : unseal(keyring, 'findings', step.findings);
  const notes = [
    formerPath !== null && `It is moved from "${formerPath}".`,
    isAwaiting ? 'It awaits an approval.' : NOTES[status],
    status === 'succeeded' && (skipped || step.unwanted) && 'Its "when" is false.',
    note,
    changes.length > MOST_CHANGES && `Only its first ${String(MOST_CHANGES)} changes are listed.`,
  ];
  const isSkipped = skipped || isLeftOut === true || (kind === 'drift_check' && !step.hasRun);
  return {
    path,
    outcome: isAwaiting ? 'awaiting' : status === 'succeeded' && isSkipped ? 'skipped' : status,
    effect: skipped || wasDeclined(step) ? 'none' : effect,
    note: notes.filter(Boolean).join(' ') || undefined,
    changes: changes
      .slice(0, MOST_CHANGES)
      .map((change) => (reveal.diffs ? change : { ...change, diff: undefined })),
    outputs:
      outputs &&
      Object.fromEntries(
        Object.entries(outputs).map(([name, value]) => [
          name,
          reveal.outputs ? value.data : shown(value).value,
        ]),
      ),
  };
}

/** Waits until it has finished, or needs a person. */
export async function waitForOperation(
  { db }: DatabaseContext,
  environmentId: string,
  id: string,
  signal: AbortSignal,
): Promise<void> {
  const where = {
    id,
    environmentId,
    finishedAt: null,
    OR: [{ startedAt: null }, { environment: { awaiting: 0 } }],
  };
  const isOver = async (): Promise<boolean> => (await db.prisma.operation.count({ where })) === 0;
  await db.notifications.until(`environment:${environmentId}`, isOver, signal);
}

async function viewOperations(
  { db: { prisma }, keyring }: DatabaseContext,
  where: Prisma.OperationWhereInput & { environmentId: string },
  page?: { skip: number; take?: number },
): Promise<OperationView[]> {
  const rows = await prisma.operation.findMany({
    ...page,
    where,
    orderBy: { serial: 'desc' },
    include: {
      environment: { select: { awaiting: true, revision: true, status: true } },
      steps: {
        where: { status: { in: ['failed', 'cancelled', 'denied'] }, error: { not: null } },
        select: { grainPath: true, error: true },
        orderBy: { grainPath: 'asc' },
      },
    },
  });
  const numbers = rows
    .flatMap((row) => [row.revisionBefore, row.revisionAfter])
    .filter((number) => number !== null);
  const revisions = await prisma.revision.findMany({
    where: { environmentId: where.environmentId, number: { in: numbers } },
    select: { number: true, blueprintCommit: true, inputs: true, references: true },
  });
  const checks = rows.filter(({ kind }) => kind === 'drift_check').map(({ id }) => id);
  const drifted = checks.length > 0 ? await findDrifted(prisma, checks) : undefined;
  const isEarlier = ({ kind, revisionAfter, environment }: (typeof rows)[number]): boolean =>
    CHANGING.includes(kind) &&
    revisionAfter !== environment.revision &&
    accepts(environment.status, 'operated on');
  const earlier = new Set(rows.filter(isEarlier).map(({ id }) => id));
  const whole = earlier.size > 0 ? await findWholeRevisions(prisma, where.environmentId) : undefined;

  return rows.map(({ environment, steps, ...row }) => {
    const [before, after] = [row.revisionBefore, row.revisionAfter].map((wanted) =>
      revisions.find(({ number }) => number === wanted),
    );
    const open = (revision?: (typeof revisions)[number]): Values =>
      revision ? openGivenValues(keyring, revision) : {};
    return {
      ...row,
      isCurrent: row.revisionAfter === environment.revision,
      canRollBack: earlier.has(row.id) && whole?.has(row.revisionAfter ?? 0) === true,
      hasFoundDrift: drifted?.has(row.id) === true,
      status: row.status === 'running' && environment.awaiting > 0 ? 'awaiting' : row.status,
      commit: { before: before?.blueprintCommit ?? null, after: after?.blueprintCommit ?? null },
      inputs:
        before === after
          ? compareInputs({}, parametersOf(keyring, row))
          : compareInputs(open(before), open(after)),
      options: JSON.parse(row.options) as JsonObject,
      errors: [
        ...steps.flatMap(({ grainPath, error }) =>
          error ? aboutGrain(grainPath, JSON.parse(error) as Problem) : [],
        ),
        ...(JSON.parse(row.errors) as Problem[]),
      ],
    };
  });
}

function parametersOf(keyring: Keyring, { parameters }: Pick<Operation, 'parameters'>): Values {
  const all = Object.values(parameters === null ? {} : unseal(keyring, 'parameters', parameters)).flatMap(
    Object.entries<Value>,
  );
  // Of several grains that take one parameter, any may call it sensitive.
  return Object.fromEntries([...all, ...all.filter(([, { sensitive }]) => sensitive)]);
}

function compareInputs(earlier: Values, later: Values): OperationView['inputs'] {
  const [was, is] = [new Map(Object.entries(earlier)), new Map(Object.entries(later))];
  return [...new Set([...is.keys(), ...was.keys()])].flatMap((name) => {
    const [before, after] = [was.get(name), is.get(name)];
    if (isSameJson(before?.data, after?.data)) return [];
    const show = (value?: Value): Json =>
      value && (after?.sensitive || before?.sensitive) ? MASK : (value?.data ?? null);
    return [{ name, before: show(before), after: show(after) }];
  });
}
