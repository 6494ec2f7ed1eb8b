import type { Queries } from '../db/database.ts';
import type { Approval } from '../db/generated/client.ts';
import { shownPath } from '../environments/model/graph.ts';
import type { PendingEvent } from '../environments/store/outbox.ts';
import type { Problem } from '../problem.ts';
import type { Detail, EnvironmentEvent } from './notices.ts';

const FAILURES: EnvironmentEvent[] = [
  'EnvironmentActiveWithError',
  'EnvironmentEndingFailed',
  'WorkflowFailed',
];

/** What failed, or what waits for approval. Each of these texts was masked before it was stored. */
export async function readDetails(
  tx: Queries,
  event: EnvironmentEvent,
  { environmentId, event: cause }: PendingEvent,
): Promise<{ details?: Detail[]; approvals?: Approval[] }> {
  if (cause.type === 'approval') {
    const approvals = await readAskedFrom(tx, environmentId, cause.approvalId);
    return { approvals, details: approvals.map(describeApproval) };
  }
  if (cause.type === 'operation') {
    const operation = await tx.operation.findUnique({
      where: { id: cause.operationId },
      select: {
        errors: true,
        steps: { where: { status: 'failed' }, select: { grainPath: true, error: true } },
      },
    });
    return { details: operation ? describeErrors(operation.steps, operation.errors) : [] };
  }
  if (!FAILURES.includes(event)) return {};
  const { grains, errors } = await tx.environment.findUniqueOrThrow({
    where: { id: environmentId },
    select: {
      errors: true,
      grains: {
        where: { error: { not: null } },
        select: { path: true, error: true },
        orderBy: { position: 'asc' },
      },
    },
  });
  const failed = grains.map(({ path, error }) => ({ grainPath: path, error }));
  return { details: describeErrors(failed, errors) };
}

/** Of the approvals that one transaction asks for, only the first has an event in the outbox. */
async function readAskedFrom(tx: Queries, environmentId: string, firstId: string): Promise<Approval[]> {
  const first = await tx.approval.findUnique({ where: { id: firstId }, select: { requestedAt: true } });
  if (!first) return [];
  return tx.approval.findMany({
    where: { environmentId, status: 'pending', requestedAt: { gte: first.requestedAt } },
    orderBy: [{ grainPath: 'asc' }, { name: 'asc' }],
  });
}

/** A plan shows every attribute of the resources, so it stays in the portal. */
function describeApproval({ grainPath, name, message, runId }: Approval): Detail {
  return {
    grainPath: shownPath(grainPath),
    approval: name,
    message: runId === null ? (message ?? '') : 'Its plan waits for a review.',
  };
}

function describeErrors(grains: { grainPath: string; error: string | null }[], others: string): Detail[] {
  return [
    ...grains.flatMap(({ grainPath, error }) =>
      error === null
        ? []
        : { grainPath: shownPath(grainPath), message: (JSON.parse(error) as Problem).message },
    ),
    ...(JSON.parse(others) as Problem[]).map(({ message }) => ({ message })),
  ];
}
