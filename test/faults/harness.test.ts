import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { query } from '../support/database.ts';
import { processesIn } from '../support/processes.ts';
import { temporaryDirectory } from '../support/server.ts';
import { chanceOf } from './chance.ts';
import { startCluster } from './cluster.ts';
import { inflictFaults, spoilRequests } from './faults.ts';
import { type Evidence, findBreaches } from './judge.ts';
import { live, observedFiles, type Story } from './workload.ts';

const isLong = process.env.FAULTS === 'long';
const seed = process.env.FAULTS_SEED ?? '1';
const size = isLong
  ? { environments: 120, faults: 100, faultsAtOnce: 2, users: 24, leaseSeconds: 3, longSeconds: 10 }
  : { environments: 8, faults: 8, faultsAtOnce: 4, users: 8, leaseSeconds: 2, longSeconds: 3 };
/** What has not ended this long after the last fault is stuck. */
const PATIENCE_MS = 90_000;

test(
  'the crash contract holds for 2 servers and 3 agents under faults',
  { timeout: isLong ? 3_600_000 : 240_000 },
  async () => {
    const began = Date.now();
    const [directory, observed] = [await temporaryDirectory(), await temporaryDirectory()];
    const cluster = await startCluster(directory, size.leaseSeconds);
    onTestFinished(() => cluster.stop());
    const space = await cluster.servers[0].createSpace(observedFiles(observed));

    const giveUp = new AbortController();
    const surprises: string[] = [];
    const scene = {
      cluster,
      space: space.path,
      longSeconds: size.longSeconds,
      surprises,
      giveUp: giveUp.signal,
    };
    const stories: Story[] = [];
    let isCalm = false;
    async function use() {
      while (!isCalm && !giveUp.signal.aborted) {
        const story = {
          name: `e${stories.length}`,
          ids: [],
          repeats: 0,
          endedEarly: false,
          ends: 0,
          operations: {},
        };
        stories.push(story);
        await live(scene, story, chanceOf(`${seed} ${story.name}`));
      }
    }
    const users = Promise.allSettled(Array.from({ length: size.users }, use));
    // When everything is stuck there are no new launches, and that must not make the faults go on for ever.
    const goOn = (dealt: number) => dealt < size.faults * (stories.length < size.environments ? 3 : 1);
    const inflicting = inflictFaults(cluster, seed, size.faultsAtOnce, goOn).finally(() => (isCalm = true));
    const spoilt = await spoilRequests(cluster, seed, inflicting);
    const faults = { ...(await inflicting), ...spoilt };
    const calmAt = Date.now();
    const patience = setTimeout(() => giveUp.abort(), PATIENCE_MS);
    await users;
    clearTimeout(patience);
    const settleSeconds = Math.round((Date.now() - calmAt) / 1000);

    const journal = join(observed, 'journal');
    const evidence = {
      stories,
      journal: existsSync(journal) ? (await readFile(journal, 'utf8')).split('\n') : [],
      environments: await query(cluster.postgres.url(), 'SELECT id, name, status FROM environments'),
      operations: await query(
        cluster.postgres.url(),
        `SELECT e.name, o.id, kind, o.status FROM operations o JOIN environments e ON e.id = environment_id`,
      ),
      runs: await query(
        cluster.postgres.url(),
        `SELECT e.name, grain_path AS grain, r.status, r.started_at IS NOT NULL AS started, r.error,
           CASE WHEN kind = 'update' AND phase = 'deploy' THEN 'update' ELSE phase::text END AS phase
         FROM runs r JOIN environments e ON e.id = r.environment_id JOIN operations o ON o.id = r.operation_id
         ORDER BY r.serial`,
      ),
    } as Evidence;
    const runs: Record<string, number> = {};
    for (const { status } of evidence.runs) runs[status] = (runs[status] ?? 0) + 1;
    const operations: Record<string, number> = {};
    for (const { kind } of evidence.operations) operations[kind] = (operations[kind] ?? 0) + 1;
    if (isLong) {
      console.log({
        ...{ seed, faults, runs, operations, settleSeconds },
        seconds: Math.round((Date.now() - began) / 1000),
        environments: stories.length,
        endedEarly: stories.filter(({ endedEarly }) => endedEarly).length,
        launchesRepeated: stories.filter(({ repeats }) => repeats > 0).length,
      });
    }

    expect.soft(findBreaches(evidence)).toEqual([]);
    for (const { dataDir } of cluster.members) {
      // An agent keeps one supervisor ready, which is two processes when it is isolated.
      const left = await processesIn(dataDir);
      expect
        .soft(left.filter((command, index) => index > 1 || !command.includes('supervisor.zygote')))
        .toEqual([]);
    }
    expect.soft({ surprises, exits: cluster.exits }).toEqual({ surprises: [], exits: [] });
    expect(stories.length).toBeGreaterThanOrEqual(size.environments);
    expect(runs.succeeded).toBeGreaterThan(0);
    expect(Object.keys(operations).sort()).toEqual(['action', 'end', 'launch', 'preview', 'update']);
    expect(Object.values(faults).reduce((sum, count) => sum + count)).toBeGreaterThan(isLong ? 1000 : 16);
    if (isLong) expect(runs.interrupted).toBeGreaterThan(0);
  },
);
