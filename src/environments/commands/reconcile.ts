import type { Caller } from '../../access/people/caller.ts';
import { agentsOf, requireAgentsServe } from '../../agents/admins-only.ts';
import { Refusal } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import { advance } from '../engine/advance.ts';
import { hasFailed } from '../engine/decide.ts';
import { shownPath } from '../model/graph.ts';
import { chooseGrain, type GrainRef, requireStatus } from '../planning/choose-grains.ts';
import { withEnvironment } from '../store/lock.ts';
import { findBlocked } from '../views/grains.ts';

/** Deploys the named grains again, or with none named those that failed. What they blocked or now change follows. */
export function reconcile(
  store: DatabaseContext,
  environmentId: string,
  refs: GrainRef[],
  caller: Caller,
): Promise<void> {
  return withEnvironment(store, environmentId, async (locked) => {
    const { tx, environment, events } = locked;
    requireStatus(environment.status, ['active', 'active_with_error'], 'reconciled');
    const rows = await tx.grain.findMany({
      where: { environmentId },
      select: { path: true, position: true, status: true, dependents: true },
    });
    const named = refs.map((ref) => chooseGrain(environmentId, rows, ref).path);
    const isNamed = (path: string): boolean =>
      named.some((name) => path === name || (name.endsWith('/') && path.startsWith(name)));
    const paths = rows
      .filter((row) => (refs.length > 0 ? isNamed(row.path) : hasFailed(row)))
      .map(({ path }) => path);

    const stillBlocked = findBlocked(
      rows.map((row) => (paths.includes(row.path) ? { ...row, status: 'pending' } : row)),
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
    await tx.environment.updateMany({ where: { id: environmentId }, data: { askedByAdmin: caller.isAdmin } });
    await tx.grain.updateMany({ where: { environmentId, path: { in: paths } }, data: { fingerprint: null } });
    events.push({ type: 'request', action: 'reconcile', actor: caller.email });
    await advance(locked, { type: 'rerun', paths });
  });
}
