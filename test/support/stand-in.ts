import { randomUUID } from 'node:crypto';
import { pino } from 'pino';
import { expect } from 'vitest';
import { createKeyring } from '../../src/access/keyring.ts';
import { createHttpAgentApi } from '../../src/agent/http/agent-api.ts';
import { connect } from '../../src/agent/http/connection.ts';
import { validateOutcome } from '../../src/agent/validate-outcome.ts';
import { setAgentToken } from '../../src/agents/tokens.ts';
import { openDatabase } from '../../src/db/database.ts';
import type { Outcome } from '../../src/grains/sdk/kind.ts';
import { createMasker } from '../../src/masking/masker.ts';
import type { Assignment, RunApi } from '../../src/protocol/api.ts';
import type { ClaimRequest } from '../../src/protocol/messages.ts';
import { createAgentApi } from '../../src/runs/agent-api.ts';
import { afterFile } from './cleanup.ts';
import type { TestServer } from './server.ts';

type Environment = ReturnType<TestServer['environmentAt']>;
type Work = (run: Assignment) => Partial<Outcome> | undefined;
export type HeldRun = Assignment & { api: RunApi };

const NONE_RUNNING = { none: { status: 'running' } } as const;

/** The inputs of an Ansible run, as its outputs. */
export const echo: Work = (run) => ({ outputs: run.spec.job.steps?.[0].inputs ?? {} });

/** Speaks the agent protocol, for tests of the lifecycle that decide each run's result themselves. */
export function standInFor(server: TestServer, transport: 'in-process' | 'http' = 'in-process') {
  const db = openDatabase(server.options.databaseUrl, pino({ level: 'silent' }));
  afterFile(() => db.close());
  const connection = transport === 'http' ? connect(server.url(), {}) : undefined;
  afterFile(() => connection?.close());
  async function apiOf(agent: string) {
    if (!connection) return createAgentApi({ db, keyring: createKeyring(server.options.secretKey) }, agent);
    await setAgentToken(db.prisma, agent, `token-of-${agent}`);
    return createHttpAgentApi(connection, `token-of-${agent}`);
  }

  async function claimNext(agent: string, changes: Partial<ClaimRequest> = {}): Promise<HeldRun | undefined> {
    const api = await apiOf(agent);
    const request = { key: randomUUID(), leaseSeconds: 30, waitSeconds: 0, missingKinds: [] };
    const run = await api.claim(
      { ...request, isolation: 'namespaces', ...changes },
      new AbortController().signal,
    );
    if (run?.isConfirmed === false) await api.forRun(run.token).renew(30);
    return run && { ...run, api: api.forRun(run.token) };
  }

  /** An agent cannot choose its run. So the run is routed, for a moment, to an agent that has no other. */
  async function claim(id: string) {
    const { agent, environmentId } = await db.prisma.run.findUniqueOrThrow({ where: { id } });
    await db.prisma.run.update({ where: { id }, data: { agent: id } });
    // A claim passes over an environment that is locked, as by the scheduler, and this one gives up soon.
    await db.prisma.$executeRaw`SELECT FROM environments WHERE id = ${environmentId} FOR SHARE`;
    const run = await claimNext(id, { waitSeconds: 0.1 });
    await db.prisma.run.update({ where: { id }, data: { agent } });
    return run;
  }

  function finish(run: HeldRun, outcome: Partial<Outcome> = {}) {
    const whole = { outputs: {}, warnings: run.warnings, ...outcome };
    return run.api.finish(validateOutcome(whole, run.expected, createMasker(run.spec.secrets)));
  }

  /** Finishes runs one at a time until no operation is open, or one waits for a person. Gives them as "phase grain". */
  async function work(environment: Environment, handle: Work = echo) {
    const done: string[] = [];
    const environmentId = environment.id;
    const underWay = { environmentId, finishedAt: null, environment: { awaiting: 0, runs: NONE_RUNNING } };
    await expect
      .poll(async () => {
        for (;;) {
          const queued = await db.prisma.run.findFirst({
            where: { environmentId, status: 'queued' },
            orderBy: { serial: 'asc' },
          });
          const run = queued && (await claim(queued.id));
          if (!run) return queued !== null || (await db.prisma.operation.count({ where: underWay })) > 0;
          done.push(`${run.spec.dryRun?.purpose ?? run.phase} ${run.grain}`);
          await finish(run, handle(run));
        }
      })
      .toBe(false);
    return done;
  }

  return { apiOf, claimNext, claim, finish, work };
}
