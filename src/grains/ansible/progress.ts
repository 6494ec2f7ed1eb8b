import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { z } from 'zod';
import { secretParts } from '../../blueprint/secret-texts.ts';
import { parseJsonText } from '../../blueprint/text-checks.ts';
import { isDoneSoon } from '../../patience.ts';
import { TASK_STATUSES, type TaskResult } from '../../protocol/messages.ts';
import { sizeOf } from '../sdk/files.ts';
import { type Run } from '../sdk/run.ts';
import { placeSchema } from './events.ts';
import { type TargetEvent, targetEventSchema } from './targets.ts';

const pauseMs = 1000;
const batchBytes = 2 * 1024 * 1024;
const batchTasks = 1000;

/** What `plugins/callback/grainyard_events.py` writes. */
const taskSchema = z.object({
  play: z.string(),
  task: z.string(),
  action: z.string(),
  host: z.string(),
  status: z.enum(TASK_STATUSES),
  changed: z.boolean(),
  durationMs: z.int().nonnegative(),
  ...placeSchema.shape,
});

/** What `plugins/callback/grainyard_vault.py` writes. */
const secretSchema = z.object({ event: z.literal('secret'), key: z.string(), text: z.string() });

interface Progress {
  /** Hands over the secrets and the hosts so far. Output that was written before the call is then safe to log. */
  catchUp: () => Promise<void>;
  /** Hands over the rest. */
  finish: () => Promise<void>;
}

/** Follows the file to which the callbacks append while a playbook runs. Tasks are stored once a second. */
export function followProgress(
  file: string,
  run: Pick<Run, 'addTasks' | 'addSecrets' | 'say'>,
  onTargets: (events: TargetEvent[]) => Promise<void>,
): Progress {
  const finished = new AbortController();
  const tasks: TaskResult[] = [];
  const lateWork: Promise<void>[] = [];
  let offset = 0;
  let reading = Promise.resolve();

  /** The playbook goes on while the server is away. */
  async function handOver(work: Promise<void>): Promise<void> {
    if (!(await isDoneSoon(work))) lateWork.push(work);
  }

  async function readNewLines(): Promise<void> {
    const size = (await sizeOf(file)) ?? 0;
    while (offset < size) {
      const bytes = await buffer(
        createReadStream(file, { start: offset, end: Math.min(offset + batchBytes, size) - 1 }),
      );
      const whole = bytes.lastIndexOf('\n') + 1;
      if (whole === 0 && bytes.length < batchBytes) return;
      const lines = bytes.toString('utf8', 0, whole).split('\n').map(parseJsonText);
      const secrets = pick(lines, secretSchema).flatMap(({ key, text }) => secretParts(text, key));
      if (secrets.length > 0) await handOver(run.addSecrets(secrets));
      const targets = pick(lines, targetEventSchema);
      if (targets.length > 0) await handOver(onTargets(targets));
      tasks.push(...pick(lines, taskSchema));
      // A line that fills a batch is not a callback's, and is passed over.
      offset += whole || bytes.length;
    }
  }

  const catchUp = (): Promise<void> => (reading = reading.then(readNewLines, readNewLines));

  async function storeTasks(): Promise<void> {
    while (tasks.length > 0) {
      const batch = tasks.slice(0, batchTasks);
      await run.addTasks(batch, finished.signal.aborted && batch.length === tasks.length);
      tasks.splice(0, batch.length);
    }
  }

  async function follow(): Promise<void> {
    // What could not be stored is tried again.
    while (await setTimeout(pauseMs, true, { signal: finished.signal }).catch(() => false)) {
      await catchUp()
        .then(storeTasks)
        .catch(() => undefined);
    }
  }

  const following = follow();
  return {
    catchUp,
    async finish() {
      finished.abort();
      await following;
      await catchUp();
      await Promise.all(lateWork);
      await storeTasks().catch(() => {
        run.say('The end of the task list could not be stored.');
      });
    },
  };
}

function pick<T>(lines: unknown[], schema: z.ZodType<T>): T[] {
  return lines.flatMap((line) => schema.safeParse(line).data ?? []);
}
