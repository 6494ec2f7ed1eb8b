import type { Caller } from '../../access/people/caller.ts';
import { agentsOf, requireAgentsServe } from '../../agents/admins-only.ts';
import { Refusal } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import { startOperation } from '../engine/advance.ts';
import { actorOf } from '../model/events.ts';
import { findBlocked, shownPath } from '../model/graph.ts';
import { chooseGrain, type GrainRef } from '../planning/choose-grains.ts';
import { deploySteps } from '../planning/steps.ts';
import { hasFailed, requireAccepts } from '../status.ts';
import { loadOutline } from '../store/grains.ts';
import { withEnvironment } from '../store/lock.ts';
import { insertOperation } from '../store/operations.ts';

/** Deploys the named grains again, or with none named those that failed. What they blocked or now change follows. Gives the operation's id. */
export function reconcile(
  context: DatabaseContext,
  environmentId: string,
  refs: GrainRef[],
  caller: Caller,
): Promise<string> {
  return withEnvironment(context, environmentId, async (locked) => {
    const { tx, environment, events } = locked;
    requireAccepts(environment.status, 'reconciled');
    const rows = await loadOutline(locked);
    const named = refs.map((ref) => chooseGrain(environmentId, rows, ref).path);
    const isNamed = (path: string): boolean =>
      named.some((name) => path === name || (name.endsWith('/') && path.startsWith(name)));
    const paths = rows
      .filter((row) => (refs.length > 0 ? isNamed(row.path) : hasFailed(row)))
      .map(({ path }) => path);

    const stillBlocked = findBlocked(
      rows.map((row) => (paths.includes(row.path) ? { ...row, status: 'pending' as const } : row)),
    );
    const blocked = named.find((path) => stillBlocked.has(path));
    if (blocked !== undefined) {
      throw new Refusal('conflict', {
        code: 'grain_blocked',
        message: `The grain "${shownPath(blocked)}" depends on one that failed.`,
        hint: 'Name that one too, or name none to retry all that failed.',
      });
    }

    await requireAgentsServe(tx, caller, await agentsOf(tx, environmentId));
    events.push({ type: 'request', action: 'reconcile', actor: caller.email });
    const options = refs.length > 0 ? { grains: named.map(shownPath) } : undefined;
    const id = await insertOperation(locked, { kind: 'reconcile', actor: actorOf(caller), options });
    await startOperation(locked, {
      id,
      status: 'updating',
      steps: deploySteps(rows, paths, { forced: true }),
    });
    return id;
  });
}
