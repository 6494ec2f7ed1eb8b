import { Prisma, type StepEffect } from '../../db/generated/client.ts';
import type { Findings } from '../../environments/model/operations.ts';
import { seal } from '../../environments/model/sealed.ts';
import type { LockedEnvironment } from '../../environments/store/lock.ts';
import { saveSteps } from '../../environments/store/steps.ts';
import type { Change, RunResult } from '../../protocol/messages.ts';
import type { ClosedRun } from './results.ts';

/** It must fit into an index's row. */
const LONGEST_TARGET = 500;

/** Stores what a closed run changed, found or made. Most runs have none of that, and cost no statement here. */
export async function saveFindings(
  locked: LockedEnvironment,
  { id, key, phase, plannedEffect }: ClosedRun & { id: string },
  result: RunResult,
): Promise<void> {
  const { tx, keyring, environment } = locked;
  const { note, changes = [], resources, isLeftOut } = result;
  const isDryRun = phase === 'preview' || phase === 'drift_check';
  if (!isDryRun && changes.length > 0) await tx.$executeRaw(insertionOfChanges(Prisma.sql`${id}`, changes));

  // A drift check only fills in for a grain that was deployed before resources were stored.
  if (resources && (phase === 'deploy' || phase === 'drift_check')) {
    await tx.grain.updateMany({
      where: { environmentId: environment.id, key, ...(isDryRun && { resources: null }) },
      data: { resources: seal(keyring, 'resources', resources) },
    });
  }

  const findings: Findings = {
    ...{ note, isLeftOut },
    changes: isDryRun ? changes : undefined,
    outputs: phase === 'action' ? result.outputs?.outputs : undefined,
  };
  if (Object.values(findings).every((part) => part === undefined)) return;
  const effect = isDryRun ? effectFound(phase, plannedEffect, result) : undefined;
  await saveSteps(locked, new Map([[key, { effect, findings: seal(keyring, 'findings', findings) }]]));
}

/** An addition or a removal is certain whatever the dry run found. Outputs are unknown if it could not look at everything. */
function effectFound(
  phase: 'preview' | 'drift_check',
  planned: StepEffect,
  { status, changes = [], outputs }: RunResult,
): StepEffect {
  if (planned === 'add' || planned === 'remove') return planned;
  if (changes.length > 0) return 'change';
  if (status !== 'succeeded') return 'unknown';
  return phase === 'preview' && !outputs ? 'change' : 'none';
}

/** Adds to the space's changes, unless the run is a dry run. `runId` may be a subquery. */
export function insertionOfChanges(runId: Prisma.Sql, changes: Change[]): Prisma.Sql {
  const texts = (part: 'target' | 'summary'): string[] =>
    changes.map((change) => change[part].replaceAll('\0', ''));
  return Prisma.sql`
    INSERT INTO changes (run_id, space_id, environment_id, actor, at, target, summary)
    SELECT r.id, e.space_id, e.id, o.actor, statement_timestamp(), left(c.target, ${LONGEST_TARGET}), c.summary
    FROM runs r JOIN operations o ON o.id = r.operation_id JOIN environments e ON e.id = r.environment_id,
      unnest(${texts('target')}::text[], ${texts('summary')}::text[]) WITH ORDINALITY AS c (target, summary, number)
    WHERE r.id = ${runId} AND r.phase NOT IN ('preview', 'drift_check') ORDER BY number`;
}
