// A chain of graphile-worker jobs, each of which spawns bash, and commits a row with the next job.
// It is JavaScript because a loader would make the process larger, and so slower to fork.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Logger, run } from 'graphile-worker';

/** @type {import('graphile-worker').Task} */
async function step(payload, { withPgClient }) {
  const left = Number(payload) - 1;
  const [code] = await once(spawn('bash', ['-c', 'true'], { stdio: ['ignore', 'pipe', 'pipe'] }), 'close');
  await withPgClient(async (client) => {
    await client.query('BEGIN');
    await client.query('INSERT INTO steps VALUES ($1)', [code]);
    if (left > 0) await client.query("SELECT graphile_worker.add_job('step', $1)", [left]);
    await client.query('COMMIT');
  });
  if (left === 0) process.send?.('done');
}

const runner = await run({
  connectionString: process.env.DATABASE_URL,
  concurrency: 4,
  taskList: { step },
  logger: new Logger(() => () => undefined),
});
process.on('message', (count) => void runner.addJob('step', String(count)));
process.send?.('ready');
