import { admitUnisolated } from '../agents/admins-only.ts';
import { registerProcess, type Report } from '../agents/processes.ts';
import { originKey, type Source } from '../blueprint/source.ts';
import { readTree } from '../catalog/pins.ts';
import type { DatabaseContext } from '../environments/context.ts';
import type { Taker } from '../environments/lifecycle/hand-over.ts';
import { unseal } from '../environments/model/sealed.ts';
import { loadDeployment, saveDeployment } from '../environments/runs/deployment.ts';
import { rememberSecrets } from '../environments/runs/secrets.ts';
import { settleWorkspacePath } from '../environments/runs/workspace-path.ts';
import { bindCredentials } from '../environments/store/bindings.ts';
import { addHostKeys, listHostKeys } from '../environments/store/host-keys.ts';
import { withEnvironment } from '../environments/store/lock.ts';
import type { DeployedHost, HostKey, StateClaim, TaskResult } from '../grains/sdk/run.ts';
import type { Json } from '../json.ts';
import { Refusal } from '../problem.ts';
import type { CredentialSecret } from '../protocol/credentials.ts';
import { type Claim, type ClaimedRun, claimRun } from './claim.ts';
import { closeRun, type RunRef, type RunResult } from './close.ts';
import { appendLog } from './store/log.ts';
import { claimState } from './store/state-claims.ts';
import { loadState, saveState } from './store/state.ts';
import { appendTasks, listDeployedHosts } from './store/tasks.ts';

export type Ids = Record<'runs' | 'environments', string[]>;

export type LeaseStatus = 'running' | 'cancel_requested' | 'closed';

/** All that an agent may ask of the rest. Every write names its run and is refused once that run is closed. */
export interface Gateway {
  /** The process counts as alive for that many seconds. */
  register(report: Report, seconds: number): Promise<void>;
  /** A process that cannot isolate runs asks before each claim. A run that no process may take is failed. */
  admitUnisolated(runId: string): Promise<boolean>;
  /** Undefined when the run is not ready, was cancelled, or was claimed with another token. */
  claim(runId: string, claim: Claim): Promise<ClaimedRun | undefined>;
  renew(run: RunRef, seconds: number): Promise<LeaseStatus>;
  /** Calls back when a cancel may have been asked for. Returns the function that unsubscribes. */
  watch(run: RunRef, listener: () => void): () => void;
  log(run: RunRef, offset: number, data: Buffer): Promise<void>;
  addTasks(run: RunRef, offset: number, tasks: TaskResult[]): Promise<void>;
  credentials(run: ClaimedRun): Promise<CredentialSecret[]>;
  /** Has them masked in the environment's later runs too. */
  addSecrets(run: RunRef, secrets: string[]): Promise<void>;
  hostKeys(run: RunRef): Promise<HostKey[]>;
  addHostKeys(run: RunRef, keys: HostKey[]): Promise<void>;
  approvedPlan(run: ClaimedRun): Promise<string | undefined>;
  loadState(run: ClaimedRun): Promise<string | undefined>;
  /** The one write that a closed run may still make. It is kept as a recovery version. */
  saveState(runId: string, state: string): Promise<void>;
  claimState(run: ClaimedRun, claim: StateClaim): Promise<void>;
  loadDeployment(run: ClaimedRun): Promise<Json | undefined>;
  saveDeployment(run: RunRef, record: Json): Promise<void>;
  deployedHosts(run: ClaimedRun): Promise<DeployedHost[]>;
  /** Where all the grain's runs work: the path that the first of them proposed. */
  settleWorkspacePath(run: ClaimedRun, proposed: string): Promise<string>;
  locate(run: RunRef, source: Source): Promise<{ treeId: string; path: string }>;
  fetchTree(treeId: string): Promise<Uint8Array>;
  /** May give a run that this has made ready, claimed for `taker`. */
  finish(run: RunRef, result: RunResult, taker?: Taker): Promise<ClaimedRun | undefined>;
  /** Claims again the run that `finish` gave to that token, if it gave one. */
  claimHandedOn(finished: RunRef, claim: Claim): Promise<ClaimedRun | undefined>;
  /** A closed run has no process left, so nothing need wait out its grace. */
  reportQuiet(runId: string): Promise<void>;
  /** Which of these runs have closed and environments have ended. */
  over(ids: Ids): Promise<Ids>;
}

export function createGateway(store: DatabaseContext): Gateway {
  const { prisma, notifications } = store.db;
  return {
    register: (report, seconds) => registerProcess(prisma, report, seconds),
    admitUnisolated: (runId) => admitUnisolated(store, runId),
    claim: (runId, claim) => claimRun(store, runId, claim),
    async renew(run, seconds) {
      const [row] = await store.db.prompt.direct.$queryRaw<{ cancel: boolean }[]>`
        UPDATE runs SET lease_expires_at = clock_timestamp() + make_interval(secs => ${seconds})
        WHERE id = ${run.id} AND status = 'running'
        RETURNING cancel_requested AS cancel`;
      if (!row) return 'closed';
      return row.cancel ? 'cancel_requested' : 'running';
    },
    watch: (run, listener) => notifications.subscribe(`cancel:${run.id}`, listener),
    log: (run, offset, data) => appendLog(store.db, run.id, offset, data),
    addTasks: (run, offset, tasks) => appendTasks(prisma, run.id, offset, tasks),
    credentials: ({ environmentId: id, spaceId, spec }) =>
      bindCredentials(prisma, store.keyring, { id, spaceId }, spec.credentials),
    addSecrets: ({ id, environmentId }, secrets) =>
      withEnvironment(store, environmentId, async (locked) => {
        if ((await locked.tx.run.count({ where: { id, status: 'running' } })) > 0)
          await rememberSecrets(locked, secrets);
      }),
    hostKeys: async (run) =>
      (await listHostKeys(prisma, run.environmentId)).map(({ host, type, key }) => ({ host, type, key })),
    addHostKeys: (run, keys) => addHostKeys(prisma, run.id, keys),
    async approvedPlan({ spec: { planRunId: id } }) {
      if (id === undefined) return undefined;
      const { plan } = await prisma.run.findUniqueOrThrow({ where: { id }, select: { plan: true } });
      if (plan === null) throw new Error('The approved plan is gone.');
      return unseal(store.keyring, 'plan', plan);
    },
    loadState: (run) => loadState(store, run.environmentId, run.grain),
    saveState: (runId, state) => saveState(store, runId, state),
    claimState: (run, claim) => claimState(store, run, claim),
    loadDeployment: (run) => loadDeployment(store, run.environmentId, run.grain),
    saveDeployment: (run, record) => saveDeployment(store, run.id, record),
    deployedHosts: (run) => listDeployedHosts(store.db.direct, run.environmentId, run.grain),
    settleWorkspacePath: (run, proposed) => settleWorkspacePath(prisma, run, proposed),
    async locate({ environmentId }, source) {
      const pin = await prisma.pin.findUnique({
        where: { environmentId_key: { environmentId, key: originKey(source) } },
      });
      if (pin?.treeId) return { treeId: pin.treeId, path: pin.path ?? source.path };
      throw new Refusal('conflict', {
        code: 'environment_ended',
        message: 'The environment no longer holds its sources.',
      });
    },
    fetchTree: (treeId) => readTree(prisma, treeId),
    finish: (run, result, taker) => closeRun(store, run, 'running', result, taker),
    async claimHandedOn({ environmentId }, claim) {
      const run = await prisma.run.findFirst({
        where: { environmentId, claim: claim.token },
        select: { id: true },
      });
      return run ? claimRun(store, run.id, claim) : undefined;
    },
    async reportQuiet(id) {
      await prisma.run.updateMany({
        where: { id, quietAt: { not: null } },
        data: { quietAt: null },
      });
    },
    async over({ runs, environments }) {
      const open = await prisma.run.findMany({
        where: { id: { in: runs }, status: 'running' },
        select: { id: true },
      });
      const live = await prisma.environment.findMany({
        where: { id: { in: environments }, endedAt: null },
        select: { id: true },
      });
      const inUse = new Set([...open, ...live].map(({ id }) => id));
      return {
        runs: runs.filter((id) => !inUse.has(id)),
        environments: environments.filter((id) => !inUse.has(id)),
      };
    },
  };
}
