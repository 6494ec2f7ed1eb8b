import { randomUUID } from 'node:crypto';
import { pino } from 'pino';
import { expect } from 'vitest';
import { createKeyring } from '../../src/access/keyring.ts';
import { openDatabase } from '../../src/db/database.ts';
import type { Outcome } from '../../src/grains/sdk/kind.ts';
import { createMasker } from '../../src/masking/masker.ts';
import { afterFile } from './cleanup.ts';
import type { TestServer } from './server.ts';

type Environment = ReturnType<TestServer['environmentAt']>;
type Work = (run: ClaimedRun) => Partial<Outcome> | undefined;

/** The inputs of an Ansible run, as its outputs. */
export const echo: Work = (run) => ({ outputs: run.spec.job.steps[0].inputs });

/** Takes an agent's place at its gateway, for tests of the lifecycle that decide each run's result themselves. */
export function standInFor(server: TestServer) {
  const db = openDatabase(server.options.databaseUrl, pino({ level: 'silent' }));
  afterFile(() => db.close());
  const gateway = createGateway({ db, keyring: createKeyring(server.options.secretKey) });
  const claim = (id: string) => gateway.claim(id, { token: randomUUID(), seconds: 30 });

  function finish(run: ClaimedRun, outcome: Partial<Outcome> = {}) {
    const whole = { outputs: {}, warnings: run.warnings, ...outcome };
    return gateway.finish(run, judge(whole, run.expected, createMasker(run.spec.secrets)));
  }

  /** Finishes runs one at a time until the environment settles or waits for a person. Gives them as "phase grain". */
  async function work(environment: Environment, handle: Work = echo) {
    const done: string[] = [];
    await expect
      .poll(async () => {
        for (;;) {
          const queued = (await environment.runs()).find((run) => run.status === 'queued');
          const run = queued && (await claim(queued.id));
          if (!run) return queued;
          done.push(`${run.phase} ${run.grain}`);
          await finish(run, handle(run));
        }
      })
      .toBeUndefined();
    return done;
  }

  return { gateway, claim, finish, work };
}
