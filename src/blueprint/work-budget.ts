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
