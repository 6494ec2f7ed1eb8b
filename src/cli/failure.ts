import { inspect } from 'node:util';
import { Refusal } from '../problem.ts';

/** One line for each problem of a refusal. Anything else is a fault of ours, and keeps its stack. */
export function describeFailure(error: unknown): string {
  if (!(error instanceof Refusal)) return inspect(error);
  return error.problems.map(({ message, hint }) => (hint ? `${message} ${hint}` : message)).join('\n');
}
