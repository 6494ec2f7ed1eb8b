import type { Problem } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import { CHANGING } from '../model/operations.ts';
import { findWholeRevisions } from '../store/history.ts';
import { listOperations, type OperationView } from './operations.ts';

/**
 * The last revision that was deployed in full before the current one, or why there is none. After a rollback, the revision
 * that it restored counts as the current one, so a second rollback goes further back and never returns to what the first left.
 */
export async function findEarlierRevision(
  context: DatabaseContext,
  environmentId: string,
): Promise<number | Problem> {
  const { prisma } = context.db;
  const { items: history } = await listOperations(context, environmentId, { kind: CHANGING });
  const open = history.find(({ finishedAt }) => finishedAt === null);
  if (open)
    return {
      code: 'wrong_state',
      message: `The revision to go back to is not known until the ${open.kind} has finished.`,
    };
  const whole = await findWholeRevisions(prisma, environmentId);
  const begun = await prisma.run.groupBy({
    by: ['operationId'],
    where: { environmentId, phase: { in: ['deploy', 'destroy'] }, startedAt: { not: null } },
  });
  const withRuns = new Set(begun.map(({ operationId }) => operationId));

  let current = Infinity;
  let hasPassedCurrent = false;
  for (const operation of history) {
    const { kind, revisionAfter: revision, options } = operation;
    if (kind === 'reconcile' || revision === null || revision > current) continue;
    if (!hasChanged(operation, withRuns)) continue;
    if (hasPassedCurrent) {
      if (whole.has(revision)) return revision;
    } else if (typeof options.revision !== 'number') hasPassedCurrent = true;
    else if (whole.has(revision)) current = options.revision;
    // That rollback did not finish, so it is tried again.
    else return options.revision;
  }
  return { code: 'no_earlier_revision', message: 'No revision was deployed in full before the current one.' };
}

/** False for an update that found nothing new, or was denied or cancelled before it deployed anything. */
function hasChanged({ id, status, commit, inputs, errors }: OperationView, withRuns: Set<string>): boolean {
  if (status === 'succeeded' && (commit.before !== commit.after || inputs.length > 0)) return true;
  if (status === 'failed' && !errors.some(({ code }) => code === 'approval_denied')) return true;
  return withRuns.has(id);
}
