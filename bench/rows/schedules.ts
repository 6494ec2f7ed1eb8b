import { deepEqual, ok } from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { connectTo } from '../database.ts';
import { copyEnvironment } from '../history.ts';
import { addRepository } from '../repository.ts';
import type { Row } from '../row.ts';
import { launch, type Server, SPACE, startServer } from '../server.ts';
import { shellBlueprint } from '../shell-grains.ts';

/** A multiple of 100. */
const COUNT = Number(process.env.SCHEDULES ?? 10_000);
const READ_PAUSE_MS = 100;
const PATIENCE_SECONDS = 60 + COUNT / 5;

const workflow = {
  spec_version: 2,
  // It is never due by itself while the row runs, so a second firing could only be a repeat.
  workflow: { scope: 'env', triggers: [{ type: 'cron', cron: '0 0 29 2 *' }] },
  grains: {
    job: { kind: 'shell', spec: { agent: { name: 'away' }, activities: { deploy: { commands: ['true'] } } } },
  },
};

export const row: Row = {
  title: `${COUNT.toLocaleString('en')} schedules due in the same minute`,
  async *measure(bench) {
    const server = await startServer(bench);
    await addRepository(bench, server, {
      'blueprints/app.yaml': shellBlueprint(1, 'chain'),
      'blueprints/nightly.yaml': workflow,
    });
    await launch(server, 'app');
    const { client } = await connectTo(bench, server);
    await copyEnvironment(client, COUNT);
    await client.query(`UPDATE environments SET status = 'active', ended_at = NULL`);
    // The runs wait for an agent that never comes, so the row times the server and not 10,000 shells.
    await client.query(`INSERT INTO agents (name) VALUES ('away')`);

    const count = async (rows: string): Promise<number> =>
      Number((await client.query<{ count: string }>(`SELECT count(*) FROM ${rows}`)).rows[0]?.count);
    async function secondsUntilAll(rows: string, since: number): Promise<number> {
      const seconds = (): number => (performance.now() - since) / 1000;
      while ((await count(rows)) < COUNT) {
        ok(seconds() < PATIENCE_SECONDS, `Too few ${rows}.`);
        await delay(500);
      }
      return seconds();
    }

    const enabling = { blueprint_name: 'nightly', repository_name: 'bench', launch_allowed: true };
    await server.call('PUT', `${SPACE}/catalog/launch_allowed`, enabling);
    const attached = await secondsUntilAll('schedules', performance.now());

    const done = new AbortController();
    const reading = timeReads(server, done.signal);
    const dueAt = performance.now();
    await client.query('UPDATE schedules SET due_at = now()');
    const fired = await secondsUntilAll('firings', dueAt);
    const started = await secondsUntilAll(`firings WHERE status <> 'pending'`, dueAt).finally(() =>
      done.abort(),
    );
    const reads = await reading;

    const counts = [
      'firings',
      `(SELECT DISTINCT environment_id FROM firings WHERE status = 'started') fired`,
      `environments WHERE blueprint_name = 'nightly'`,
    ];
    for (const rows of counts) deepEqual([rows, await count(rows)], [rows, COUNT]);
    const percentile = (share: number): number => reads[Math.ceil(reads.length * share) - 1] ?? NaN;
    yield {
      name: 'one workflow on each environment, all due in the same instant',
      details: [
        `Each fired once and has one run. ${reads.length} reads were made meanwhile, and none failed.`,
      ],
      figures: [
        { name: 'attached after enabling, s', value: attached },
        { name: 'all fired, s', value: fired, atMost: 60 },
        { name: 'all runs stored and queued, s', value: started },
        { name: 'read, median, ms', value: percentile(0.5) },
        { name: 'read, 99th percentile, ms', value: percentile(0.99), atMost: 250 },
        { name: 'read, slowest, ms', value: percentile(1), atMost: 2000 },
      ],
    };
  },
};

/** Reads an environment again and again. Gives the milliseconds of each read, in rising order. */
async function timeReads(server: Server, signal: AbortSignal): Promise<number[]> {
  const times: number[] = [];
  while (!signal.aborted) {
    const start = performance.now();
    await server.call('GET', `${SPACE}/environments/e1`);
    times.push(performance.now() - start);
    await delay(READ_PAUSE_MS);
  }
  return times.sort((a, b) => a - b);
}
