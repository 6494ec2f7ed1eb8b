import { isDatabaseUnavailable } from '../../db/errors.ts';
import { type Problem, problemOf, Refusal } from '../../problem.ts';
import type { ServerContext } from '../context.ts';
import { finishWithoutDeploy } from '../engine/finish.ts';
import { unseal } from '../model/sealed.ts';
import { withEnvironment } from '../store/lock.ts';
import { listOpen } from '../store/operations.ts';
import { type Begin, planOperation } from './begin.ts';

/** The sweep gives an environment a new job while its plan waits for a slow git host. */
const underWay = new Set<string>();

/** The job's handler: starts the operation whose turn it is, if any. Delivering it twice, or late, is harmless. */
export async function startQueued(context: ServerContext, environmentId: string): Promise<void> {
  if (underWay.has(environmentId)) return;
  underWay.add(environmentId);
  try {
    while (await startNext(context, environmentId));
  } finally {
    underWay.delete(environmentId);
  }
}

/** False once there is nothing to start. */
async function startNext(context: ServerContext, environmentId: string): Promise<boolean> {
  const { db, keyring } = context;
  const environment = await db.prisma.environment.findUnique({
    where: { id: environmentId, operationId: null, runsHeld: false },
    include: {
      space: true,
      operations: { where: { status: 'queued' }, orderBy: { serial: 'asc' }, take: 1 },
    },
  });
  const operation = environment?.operations[0];
  if (!environment || !operation?.request) return false;

  const request = unseal(keyring, 'request', operation.request);
  const fail =
    (errors: Problem[]): Begin =>
    (locked) =>
      finishWithoutDeploy(locked, operation, 'failed', errors);
  const failFor = (error: unknown): Begin => {
    if (isDatabaseUnavailable(error)) throw error;
    return fail(error instanceof Refusal ? error.problems : [problemOf(error)]);
  };
  const asker = { name: operation.actor, isAdmin: operation.askedByAdmin, trigger: operation.trigger };
  const begin = await planOperation(context, environment.space, environment, request, asker).catch(failFor);

  const ifStillNext = (start: Begin): Promise<void> =>
    withEnvironment(context, environmentId, async (locked) => {
      const [next] = await listOpen(locked.tx, environmentId);
      if (next?.id === operation.id && locked.environment.version === environment.version)
        await start(locked, next.id);
    });
  // One that cannot start must not hold up those behind it for ever.
  await ifStillNext(begin).catch((error: unknown) => ifStillNext(failFor(error)));
  return true;
}
