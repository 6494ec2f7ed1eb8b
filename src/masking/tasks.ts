import type { TaskResult } from '../protocol/messages.ts';
import type { Masker } from './masker.ts';

const LONGEST_TASK_TEXT = 1000;

export function maskTask(masker: Masker, task: TaskResult): TaskResult {
  const clean = (text: string): string => masker.text(text).slice(0, LONGEST_TASK_TEXT).toWellFormed();
  const mask = (text: string | null): string | null => text && clean(text);
  return {
    ...task,
    play: clean(task.play),
    task: clean(task.task),
    action: clean(task.action),
    host: clean(task.host),
    connection: mask(task.connection),
    delegatedTo: mask(task.delegatedTo),
    interpreter: mask(task.interpreter),
  };
}
