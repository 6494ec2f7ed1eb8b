import type { Operation } from '../../client/index.ts';
import { Refusal } from '../../problem.ts';
import type { Target } from '../session/session.ts';
import { KIND_NAMES } from './format.ts';
import { isOpen, listOperations, listRuns } from './read.ts';

const NAME_ONE = 'To choose one yourself, give its number. "grainyard history" lists them.';

/**
 * The last revision that was deployed in full before the current one. After a rollback, the revision that it restored
 * counts as the current one, so a second rollback goes further back and never returns to what the first one left.
 */
export async function findEarlierRevision(target: Target): Promise<number> {
  const history = await listOperations(target, { kind: ['launch', 'update', 'reconcile'] });
  const open = history.find(isOpen);
  if (open) {
    throw new Refusal('conflict', {
      code: 'wrong_state',
      message: `The revision to go back to is not known until the ${KIND_NAMES[open.kind]} has finished.`,
      hint: NAME_ONE,
    });
  }
  // A retry may complete a revision whose own operation failed.
  const whole = new Set(history.filter(isWhole).map(({ revision }) => revision));
  let current = Infinity;
  let hasPassedCurrent = false;
  for (const operation of history) {
    const { kind, revision, options } = operation;
    if (kind === 'reconcile' || revision === null || revision > current) continue;
    if (!(await hasChanged(target, operation))) continue;
    if (hasPassedCurrent) {
      if (whole.has(revision)) return revision;
    } else if (typeof options.revision !== 'number') hasPassedCurrent = true;
    else if (whole.has(revision)) current = options.revision;
    // That rollback did not finish, so it is tried again.
    else return options.revision;
  }
  throw new Refusal('conflict', {
    code: 'no_earlier_revision',
    message: 'No revision was deployed in full before the current one.',
    hint: NAME_ONE,
  });
}

function isWhole({ status, options }: Operation): boolean {
  return status === 'succeeded' && !['limit', 'tags', 'skip_tags'].some((name) => name in options);
}

/** False for an update that found nothing new, or was denied or cancelled before it deployed anything. */
async function hasChanged(
  target: Target,
  { id, status, commit, inputs, errors }: Operation,
): Promise<boolean> {
  if (status === 'succeeded' && (commit.before !== commit.after || inputs.length > 0)) return true;
  if (status === 'failed' && !errors.some(({ code }) => code === 'approval_denied')) return true;
  const runs = await listRuns(target, id);
  return runs.some(({ phase, started_at: start }) => start && (phase === 'deploy' || phase === 'destroy'));
}
