import { createContext, Script } from 'node:vm';

const context = createContext({});
const call = new Script('work()');

/** Stops synchronous work that has no checks of its own, such as a regular expression. This is no sandbox. */
export function withinTime<T>(milliseconds: number, work: () => T): T | 'timed_out' {
  if (milliseconds <= 0) return 'timed_out';
  context.work = work;
  try {
    return call.runInContext(context, { timeout: Math.ceil(milliseconds) }) as T;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return 'timed_out';
    throw error;
  } finally {
    context.work = undefined;
  }
}
