import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { z } from 'zod';
import type { Run } from '../run.ts';
import { placeSchema } from './events.ts';
import { parseJson, sizeOf } from '../files.ts';

const pauseMs = 1000;
const batchBytes = 256 * 1024;

/** What `plugins/callback/grainyard_events.py` writes. */
const taskSchema = z.object({
  play: z.string(),
  task: z.string(),
  action: z.string(),
  host: z.string(),
  status: z.enum(['ok', 'failed', 'ignored', 'skipped', 'unreachable']),
  changed: z.boolean(),
  durationMs: z.int().nonnegative(),
  ...placeSchema.shape,
});

/** Hands the file's lines to the run as they come, one batch at a time. `finish` hands over the rest. */
export function followTasks(
  file: string,
  run: Pick<Run, 'addTasks' | 'say'>,
): { finish: () => Promise<void> } {
  const finished = new AbortController();
  let offset = 0;

  async function catchUp(): Promise<void> {
    const size = (await sizeOf(file)) ?? 0;
    while (offset < size) {
      const bytes = await buffer(createReadStream(file, { start: offset, end: offset + batchBytes - 1 }));
      const whole = bytes.lastIndexOf('\n') + 1;
      if (whole === 0 && bytes.length < batchBytes) return;
      const lines = bytes.toString('utf8', 0, whole).split('\n');
      const tasks = lines.flatMap((line) => taskSchema.safeParse(parseJson(line)).data ?? []);
      if (tasks.length > 0) await run.addTasks(tasks);
      // A line that fills a batch is not the callback's, and is passed over.
      offset += whole || bytes.length;
    }
  }

  async function follow(): Promise<void> {
    // A batch that could not be stored is tried again, and is no reason to stop a playbook.
    while (await setTimeout(pauseMs, true, { signal: finished.signal }).catch(() => false)) {
      await catchUp().catch(() => undefined);
    }
    await catchUp().catch(() => {
      run.say('The end of the task list could not be stored.');
    });
  }

  const following = follow();
  return {
    finish() {
      finished.abort();
      return following;
    },
  };
}
