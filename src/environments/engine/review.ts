import type { StepEffect } from '../../db/generated/enums.ts';
import { openApprovals, WHOLE_UPDATE } from '../store/approvals.ts';
import { loadOutline, WORKING_GRAINS } from '../store/grains.ts';
import type { LockedEnvironment } from '../store/lock.ts';
import { currentOperation, type StepRow } from '../store/steps.ts';

const WORDS: [StepEffect, string][] = [
  ['add', 'Adds'],
  ['change', 'Changes'],
  ['remove', 'Destroys'],
  ['unknown', 'Unknown, so may be changed or destroyed'],
];

/** A dry run often fails where the real one would not, so a preview that failed is put to a person too. */
export async function askForReview(locked: LockedEnvironment, steps: StepRow[]): Promise<void> {
  const outline = await loadOutline(locked, WORKING_GRAINS);
  const nesting = new Set(outline.filter(({ kind }) => kind === 'blueprint').map(({ key }) => key));
  const grains = steps.filter(
    ({ key, skipped, action }) => !nesting.has(key) && !(skipped && action === 'destroy'),
  );
  const runs = await locked.tx.run.findMany({
    where: { operationId: currentOperation(locked.environment) },
    select: { grainKey: true },
  });
  const previewed = new Set(runs.map(({ grainKey }) => grainKey));
  const line = (words: string, some: StepRow[]): string[] =>
    some.length > 0 ? [`${words}: ${some.map(({ path }) => path).join(', ')}`] : [];
  const lines = [
    ...WORDS.flatMap(([effect, words]) =>
      line(
        words,
        grains.filter((step) => step.effect === effect),
      ),
    ),
    ...line(
      'Runs again, with no change found',
      grains.filter(({ key, effect }) => effect === 'none' && previewed.has(key)),
    ),
    ...line(
      'The preview failed for',
      grains.filter(({ status }) => status === 'failed'),
    ),
  ];
  const message = lines.join('\n') || 'The preview found nothing to change.';
  const whole = { grainKey: WHOLE_UPDATE, grainPath: WHOLE_UPDATE };
  await openApprovals(locked, [{ ...whole, name: 'review', message, users: [], groups: [] }]);
}
