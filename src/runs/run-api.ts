import { isUploadId } from '../blueprint/uploads.ts';
import { readTree } from '../catalog/trees.ts';
import { isDatabaseUnavailable } from '../db/errors.ts';
import type { DatabaseContext } from '../environments/context.ts';
import { addHostKeys } from '../environments/store/host-keys.ts';
import { openValueStore } from '../environments/store/large-values.ts';
import { rememberSecrets, withEnvironment } from '../environments/store/lock.ts';
import { DEPLOYING } from '../environments/store/runs.ts';
import { readArchive } from '../inputs/uploads/store.ts';
import { Refusal } from '../problem.ts';
import { RUN_CLOSED, type RunApi, type RunSpec, Unavailable } from '../protocol/api.ts';
import {
  output,
  policyDocument,
  report,
  type Report,
  type RunResult,
  runResult,
  savedState,
  seconds,
  stateClaim,
} from '../protocol/messages.ts';
import { findTrees } from './assignment.ts';
import { closeRun } from './close.ts';
import { checkPolicies } from './policies.ts';
import { findHeldRun, type HeldRun, lookUpRun, renewLease } from './store/leases.ts';
import { appendLog } from './store/log.ts';
import { saveDeployment } from './store/results.ts';
import { claimState } from './store/state-claims.ts';
import { loadState, saveState } from './store/state.ts';
import { appendTasks } from './store/tasks.ts';

/** The server's side of the calls that come with a run's token. None of them names a run, a grain or an environment. `found` is the token's run, if it has just been looked up. */
export function createRunApi(context: DatabaseContext, token: string, found?: HeldRun): RunApi {
  const { db } = context;
  const withRun = <T>(call: (run: HeldRun) => Promise<T>): Promise<T> =>
    serve(async () => call(found ?? (await findHeldRun(db, token))));
  const withOpenRun = <T>(call: (run: HeldRun) => Promise<T>): Promise<T> =>
    withRun((run) => {
      if (run.status === 'running') return call(run);
      throw runClosed();
    });

  return {
    renew: (term) => serve(() => renewLease(db.leases, token, seconds.parse(term))),
    waitForCancel: (signal) =>
      withRun(({ id }) => {
        const isCancelled = async (): Promise<boolean> =>
          !signal.aborted && (await db.prisma.run.count({ where: { id, cancelRequested: true } })) > 0;
        return db.notifications.until(`cancel:${id}`, isCancelled, signal);
      }),
    appendOutput: (chunk) => withOpenRun(({ id }) => appendLog(db, id, output.parse(chunk))),
    report: (news) => withOpenRun((run) => storeReport(context, run, report.parse(news))),
    async *fetchSource(treeId) {
      if (isUploadId(treeId)) {
        yield await withOpenRun((run) => readOwnUpload(context, run, treeId));
        return;
      }
      await withOpenRun((run) => requireOwnTree(context, run, treeId));
      try {
        yield* readTree(db, treeId);
      } catch (error) {
        throw inProtocolTerms(error);
      }
    },
    loadState: () => withOpenRun((run) => loadState(context, run.environmentId, run.grainKey)),
    saveState: (saved) =>
      withRun((run) => saveState(context, requireDeploying(run).id, savedState.parse(saved))),
    claimState: (claim) =>
      withOpenRun(async (run) => {
        const { sources } = await loadSpec(context, requireDeploying(run));
        await claimState(context, { ...run, modulePath: sources[0]?.path }, stateClaim.parse(claim));
      }),
    checkPolicies: (document) =>
      withOpenRun(async (run) =>
        checkPolicies(context, run, await loadSpec(context, run), policyDocument.parse(document)),
      ),
    finish: (result) => serve(() => finish(context, lookUpRun(token), runResult.parse(result))),
  };
}

export async function serve<T>(call: () => Promise<T>): Promise<T> {
  try {
    return await call();
  } catch (error) {
    throw inProtocolTerms(error);
  }
}

function inProtocolTerms(error: unknown): unknown {
  return isDatabaseUnavailable(error)
    ? new Unavailable('The database is unavailable.', { cause: error })
    : error;
}

/** An agent must learn that its run was given up, so that it hands in what is left and frees the grain. */
async function finish(
  context: DatabaseContext,
  run: Parameters<typeof closeRun>[1],
  result: RunResult,
): Promise<void> {
  if (await closeRun(context, run, 'running', result)) return;
  const isAwaited = await context.db.prisma.run.count({ where: { id: run.id, stoppedBy: { not: null } } });
  if (isAwaited) throw runClosed();
}

async function storeReport(context: DatabaseContext, run: HeldRun, news: Report): Promise<void> {
  const { prisma } = context.db;
  const { id, environmentId } = run;
  const { tasks, hostKeys, secrets, deployment, workspacePath } = news;
  if (tasks) await appendTasks(prisma, id, tasks.offset, tasks.items);
  if (hostKeys) await addHostKeys(prisma, id, hostKeys);
  if (deployment !== undefined || workspacePath !== undefined)
    await saveDeployment(context, requireDeploying(run).id, news);
  if (secrets) await withEnvironment(context, environmentId, (locked) => rememberSecrets(locked, secrets));
}

async function requireOwnTree(context: DatabaseContext, run: HeldRun, treeId: string): Promise<void> {
  const trees = await findTrees(context, run, await loadSpec(context, run));
  if (Object.values(trees).some(({ id }) => id === treeId)) return;
  throw new Refusal('not_found', {
    code: 'tree_not_found',
    message: `The run has no source with the tree ${treeId}.`,
  });
}

async function readOwnUpload(context: DatabaseContext, run: HeldRun, id: string): Promise<Buffer> {
  const { uploads = [] } = await loadSpec(context, run);
  const isMounted = uploads.some((mount) => mount.id === id);
  const archive = isMounted && (await readArchive(context.db.prisma, context.keyring, run.environmentId, id));
  if (archive) return archive;
  throw new Refusal('not_found', {
    code: 'upload_not_found',
    message: `The environment was given no upload ${id}.`,
  });
}

async function loadSpec({ db, keyring }: DatabaseContext, { id, environmentId }: HeldRun): Promise<RunSpec> {
  const { spec } = await db.prisma.run.findUniqueOrThrow({ where: { id }, select: { spec: true } });
  if (spec === null) throw runClosed();
  return openValueStore(db.prisma, keyring, environmentId).open('spec', spec);
}

function requireDeploying(run: HeldRun): HeldRun {
  if (DEPLOYING.includes(run.phase)) return run;
  const message = 'A preview, a drift check or an action cannot change what is stored of a grain.';
  throw new Refusal('forbidden', { code: 'read_only_run', message });
}

export function runClosed(): Refusal {
  return new Refusal('conflict', { code: RUN_CLOSED, message: 'The run has closed.' });
}
