import type { Value, Values } from '../../blueprint/scope.ts';
import type { Operation, OperationStatus, StepEffect, StepStatus } from '../../db/generated/client.ts';
import { isSameJson } from '../../json-text.ts';
import type { Json, JsonObject } from '../../json.ts';
import { MASK } from '../../masking/masker.ts';
import { type Problem, Refusal } from '../../problem.ts';
import type { TaskResult } from '../../protocol/messages.ts';
import type { DatabaseContext } from '../context.ts';
import { unseal } from '../model/sealed.ts';
import { wasDeclined } from '../status.ts';
import { listStepHistory } from '../store/operations.ts';
import { aboutGrain } from './environment.ts';

/** Of each grain, in one reply. Its run's task list has the rest. */
const MOST_CHANGES = 1000;

export interface OperationView extends Omit<Operation, 'status' | 'options' | 'errors'> {
  status: OperationStatus | 'awaiting';
  commit: Record<'before' | 'after', string | null>;
  /** Those that it gave or changed. Sensitive values are masked. */
  inputs: { name: string; before: Json; after: Json }[];
  options: JsonObject;
  errors: Problem[];
}

export interface StepView {
  path: string;
  effect: StepEffect;
  note?: string;
  changes: Pick<TaskResult, 'host' | 'task'>[];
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
  page: { skip: number; take: number },
): Promise<OperationView[]> {
  return viewOperations(context, { environmentId }, page);
}

export async function readOperation(
  context: DatabaseContext,
  environmentId: string,
  id: string,
): Promise<OperationView & { steps: StepView[] }> {
  const [operation] = await viewOperations(context, { environmentId, id });
  if (!operation) {
    throw new Refusal('not_found', {
      code: 'operation_not_found',
      message: `The environment has no operation "${id}".`,
      hint: "The environment's /operations lists them.",
    });
  }
  const steps = await listStepHistory(context.db.prisma, operation, MOST_CHANGES);
  return {
    ...operation,
    // A nested blueprint's entry and exit change nothing themselves.
    steps: steps
      .filter(({ kind }) => kind !== 'blueprint')
      .map(({ path, effect, status, skipped, tookEffect, isAwaiting, changes }) => ({
        ...{ path, changes },
        effect: skipped || wasDeclined({ status, tookEffect }) ? 'none' : effect,
        note: isAwaiting
          ? 'It awaits an approval.'
          : (NOTES[status] ?? (skipped ? 'Its "when" is false.' : undefined)),
      })),
  };
}

/** Waits until it has finished, or needs a person. */
export async function waitForOperation(
  { db }: DatabaseContext,
  environmentId: string,
  id: string,
  signal: AbortSignal,
): Promise<void> {
  const where = { id, environmentId, finishedAt: null, environment: { awaiting: 0 } };
  const isOver = async (): Promise<boolean> => (await db.prisma.operation.count({ where })) === 0;
  await db.notifications.until(`environment:${environmentId}`, isOver, signal);
}

async function viewOperations(
  { db: { prisma }, keyring }: DatabaseContext,
  where: { environmentId: string; id?: string },
  page?: { skip: number; take: number },
): Promise<OperationView[]> {
  const rows = await prisma.operation.findMany({
    ...page,
    where,
    orderBy: { serial: 'desc' },
    include: {
      environment: { select: { awaiting: true } },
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
    select: { number: true, blueprintCommit: true, inputs: true },
  });

  return rows.map(({ environment, steps, ...row }) => {
    const [before, after] = [row.revisionBefore, row.revisionAfter].map((wanted) =>
      revisions.find(({ number }) => number === wanted),
    );
    const open = (revision?: { inputs: string }): Values =>
      revision ? unseal(keyring, 'inputs', revision.inputs) : {};
    return {
      ...row,
      status: row.status === 'running' && environment.awaiting > 0 ? 'awaiting' : row.status,
      commit: { before: before?.blueprintCommit ?? null, after: after?.blueprintCommit ?? null },
      inputs: before === after ? [] : compareInputs(open(before), open(after)),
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

function compareInputs(earlier: Values, later: Values): OperationView['inputs'] {
  return Object.entries(later).flatMap(([name, after]) => {
    const before = Object.hasOwn(earlier, name) ? earlier[name] : undefined;
    if (isSameJson(before?.data, after.data)) return [];
    const show = ({ data }: Value): Json => (after.sensitive || before?.sensitive ? MASK : data);
    return [{ name, before: before ? show(before) : null, after: show(after) }];
  });
}
