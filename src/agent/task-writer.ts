import type { Run } from '../grains/sdk/run.ts';
import type { Masker } from '../masking/masker.ts';
import { maskTask } from '../masking/tasks.ts';
import type { TaskBatch } from '../protocol/messages.ts';

export interface TaskWriter {
  add: Run['addTasks'];
  /** The last batch, unstored, so that it can go with the run's result. */
  rest: () => TaskBatch | undefined;
}

/** Masks a run's tasks and stores them in order. */
export function createTaskWriter(masker: Masker, store: (batch: TaskBatch) => Promise<void>): TaskWriter {
  let offset = 0;
  let waiting: TaskBatch | undefined;
  return {
    async add(tasks, mayWait) {
      if (waiting) await store(waiting);
      const batch = { offset, items: tasks.map((task) => maskTask(masker, task)) };
      waiting = mayWait ? batch : undefined;
      if (!mayWait) await store(batch);
      // Only now, so that a batch that is tried again leaves no gap.
      offset += tasks.length;
    },
    rest: () => waiting,
  };
}
