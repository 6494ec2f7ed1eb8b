import { originKey, type Source } from '../../blueprint/source.ts';
import { readTree } from '../../catalog/pins.ts';
import type { Phase } from '../../grains/kind.ts';
import type { Problem } from '../../problem.ts';
import { registerAgent } from '../agents.ts';
import { type RunSpec, unseal } from '../sealed.ts';
import type { Store } from '../yard.ts';
import { closeRun, type RunRef, type RunResult } from './close.ts';
import type { ExpectedOutputs } from './judge.ts';
import { appendLog } from './log.ts';

export interface ClaimedRun extends RunRef {
  grain: string;
  phase: Phase;
  spec: RunSpec;
  expected: ExpectedOutputs;
  /** What was noted when it was queued. */
  warnings: Problem[];
}

export type Standing = 'running' | 'cancel_requested' | 'closed';

/** All that an agent may ask of the rest. Every write names its run and is refused once that run is closed. */
export interface Gateway {
  register(agent: string): Promise<void>;
  /** Undefined when the run was cancelled, or someone else has it. */
  claim(runId: string): Promise<ClaimedRun | undefined>;
  renew(run: RunRef): Promise<Standing>;
  /** Calls back when a cancel may have been asked for. Returns the function that unsubscribes. */
  watch(run: RunRef, listener: () => void): () => void;
  log(run: RunRef, offset: number, data: Buffer): Promise<void>;
  treeOf(run: RunRef, source: Source): Promise<string>;
  fetchTree(treeId: string): Promise<Uint8Array>;
  finish(run: RunRef, result: RunResult): Promise<void>;
}

export function createGateway(store: Store, leaseSeconds: number): Gateway {
  const { prisma, notifications } = store.db;
  return {
    register: (agent) => registerAgent(prisma, agent),
    claim: (runId) => claim(store, runId, leaseSeconds),
    async renew(run) {
      const [row] = await prisma.$queryRaw<{ cancel: boolean }[]>`
        UPDATE runs SET lease_expires_at = clock_timestamp() + make_interval(secs => ${leaseSeconds})
        WHERE id = ${run.id} AND status = 'running'
        RETURNING cancel_requested AS cancel`;
      if (!row) return 'closed';
      return row.cancel ? 'cancel_requested' : 'running';
    },
    watch: (run, listener) => notifications.subscribe(`cancel:${run.id}`, listener),
    log: (run, offset, data) => appendLog(prisma, run.id, offset, data),
    async treeOf({ environmentId }, source) {
      const pin = await prisma.pin.findUnique({
        where: { environmentId_key: { environmentId, key: originKey(source) } },
      });
      if (!pin?.treeId) throw new Error(`The environment holds no commit for ${source.path}.`);
      return pin.treeId;
    },
    fetchTree: (treeId) => readTree(prisma, treeId),
    finish: (run, result) => closeRun(store, run, 'running', result),
  };
}

interface ClaimedRow {
  environmentId: string;
  grain: string;
  phase: Phase;
  spec: string;
  definition: string;
  warnings: string;
}

async function claim(
  { db, keyring }: Store,
  id: string,
  leaseSeconds: number,
): Promise<ClaimedRun | undefined> {
  const [row] = await db.prisma.$queryRaw<ClaimedRow[]>`
    UPDATE runs r SET
      status = 'running', started_at = clock_timestamp(),
      lease_expires_at = clock_timestamp() + make_interval(secs => ${leaseSeconds})
    FROM grains g
    WHERE r.id = ${id} AND r.status = 'queued' AND r.pinned
      AND g.environment_id = r.environment_id AND g.path = r.grain_path
    RETURNING r.environment_id AS "environmentId", r.grain_path AS grain, r.phase::text, r.spec, r.warnings, g.definition`;
  if (!row) return undefined;
  const { environmentId, grain, phase } = row;
  return {
    id,
    environmentId,
    grain,
    phase,
    spec: unseal(keyring, 'spec', row.spec),
    expected:
      phase === 'deploy'
        ? unseal(keyring, 'definition', row.definition)
        : { declaredOutputs: [], requiredOutputs: [] },
    warnings: JSON.parse(row.warnings) as Problem[],
  };
}
