import type { Caller } from '../../access/people/caller.ts';
import type { JsonObject } from '../../json.ts';
import { Refusal } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import { startTeardown, stopOperation } from '../engine/advance.ts';
import { endNow } from '../engine/finish.ts';
import { type Actor, SCHEDULER } from '../model/events.ts';
import { PROTECTED } from '../planning/render-step.ts';
import { accepts, hasEnded } from '../status.ts';
import { withdrawExtensions } from '../store/approvals.ts';
import { lockConnections } from '../store/connections.ts';
import { type LockedEnvironment, saveEnvironment, withEnvironment } from '../store/lock.ts';
import {
  cancelWaiting,
  findOverdue,
  insertOperation,
  markFinished,
  markStarted,
} from '../store/operations.ts';
import { stopWorkflow } from './cancel.ts';
import { unpublish } from './publish.ts';
import { requireUnused } from './spare-users.ts';

/**
 * `end` cancels what runs, then destroys in reverse; after a failed teardown it tries again. `force_end` gives up on
 * teardown, and the grains keep their states as a record of what was left. `release` leaves what was deployed in place.
 */
export type Ending = 'end' | 'force_end' | 'release';

/**
 * Gives the id of the operation that ends it. Repeating the request changes nothing, and gives the same. A refusal
 * names those of the environment's users that the `viewer` may see.
 */
export function endEnvironment(
  context: DatabaseContext,
  id: string,
  ending: Ending,
  actor: Actor,
  viewer?: Caller,
  alongside?: (locked: LockedEnvironment) => Promise<void>,
): Promise<string | undefined> {
  return withEnvironment(context, id, async (locked) => {
    await alongside?.(locked);
    const { status, runsHeld, isProtected } = locked.environment;
    if (isProtected) throw new Refusal('conflict', PROTECTED);
    await requireUnused(locked, viewer);
    if (runsHeld) await saveEnvironment(locked, { runsHeld: false });
    if (locked.environment.isWorkflow) return endWorkflow(locked, actor);
    if (ending === 'end' && accepts(status, 'ended')) return tearDown(locked, actor);
    if (ending !== 'end' && !hasEnded(status)) return abandon(locked, ending, actor);
    const last = await locked.tx.operation.findFirst({
      where: { environmentId: id, kind: 'end' },
      orderBy: { serial: 'desc' },
    });
    return last?.id;
  });
}

/** Looks again under the lock, since an extension or another server may have come first. */
export function endIfDue(context: DatabaseContext, id: string): Promise<void> {
  return withEnvironment(context, id, async (locked) => {
    if (locked.environment.isPublished) await lockConnections(locked.tx);
    if ((await findOverdue(locked.tx, id)).length > 0) await tearDown(locked, SCHEDULER);
  });
}

/** A workflow's run has no teardown, so its launch is also the operation that ends it. */
async function endWorkflow(locked: LockedEnvironment, { name }: Actor): Promise<string | undefined> {
  const { id, status } = locked.environment;
  if (!hasEnded(status)) {
    locked.events.push({ type: 'request', action: 'end', actor: name });
    await stopWorkflow(locked, { code: 'workflow_cancelled', message: `The run was stopped by ${name}.` });
  }
  return (await locked.tx.operation.findFirst({ where: { environmentId: id }, select: { id: true } }))?.id;
}

async function tearDown(locked: LockedEnvironment, actor: Actor): Promise<string> {
  locked.events.push({ type: 'request', action: 'end', actor: actor.name });
  await unpublish(locked, actor.name);
  await cancelWaiting(locked);
  await withdrawExtensions(locked);
  const id = await insertOperation(locked, { kind: 'end', actor });
  if (locked.environment.operationId === null) await startTeardown(locked, id);
  else {
    // The end stays queued until the operation under way has stopped.
    await saveEnvironment(locked, { status: 'cancelling' });
    await stopOperation(locked);
  }
  return id;
}

async function abandon(
  locked: LockedEnvironment,
  ending: Exclude<Ending, 'end'>,
  actor: Actor,
): Promise<string> {
  const { revision } = locked.environment;
  locked.events.push({ type: 'request', action: ending, actor: actor.name });
  await unpublish(locked, actor.name);
  await cancelWaiting(locked);
  await withdrawExtensions(locked);
  const options: JsonObject = ending === 'release' ? { release: true } : { force: true };
  const id = await insertOperation(locked, { kind: 'end', actor, options });
  await markStarted(locked, id, { revisionBefore: revision, revisionAfter: revision });
  await endNow(locked, ending === 'release' ? 'ended' : 'force_ended');
  await stopOperation(locked);
  await markFinished(locked, id, 'succeeded');
  return id;
}
