import { createContext, Script } from 'node:vm';
import { Refusal } from '../problem.ts';
import { formatCount, LIMITS } from './limits.ts';

/**
 * The work that one request, or one run's result, may cause. It is counted in steps, so a busy machine refuses nothing
 * that an idle one accepts. A step is about the cost of one turn of an empty loop.
 */
export class WorkBudget {
  /** For the regular expressions of inputs, whose steps cannot be counted. */
  patternMilliseconds: number = LIMITS.patternMillisecondsInAll;
  private steps = 0;

  get isSpent(): boolean {
    return this.steps > LIMITS.stepsInAll;
  }

  spend(steps: number): void {
    this.steps += steps;
    if (!this.isSpent) return;
    throw new Refusal('invalid', {
      code: 'too_much_work',
      message: `The templates that are rendered together take more than ${formatCount(LIMITS.stepsInAll)} steps.`,
      hint: 'Shorten their loops, or have a grain compute the value and output it.',
    });
  }
}

const context = createContext({});
const call = new Script('work()');

/** A check that is this quick costs nothing, so that many ordinary ones never add up to a refusal. */
const FREE_MILLISECONDS = 20;

/** Limits the time that the patterns of one set of inputs take, and that of all sets in a request. */
export class PatternTimer {
  private milliseconds: number = LIMITS.patternMilliseconds;

  constructor(private readonly work: WorkBudget) {}

  run<T>(check: () => T): T | 'timed_out' {
    const started = performance.now();
    const result = withinTime(Math.min(this.milliseconds, this.work.patternMilliseconds), check);
    const taken = performance.now() - started;
    this.milliseconds -= taken;
    if (taken > FREE_MILLISECONDS) this.work.patternMilliseconds -= taken;
    return result;
  }
}

/** Stops synchronous work that has no checks of its own, such as a regular expression. This is no sandbox. */
function withinTime<T>(milliseconds: number, work: () => T): T | 'timed_out' {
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
