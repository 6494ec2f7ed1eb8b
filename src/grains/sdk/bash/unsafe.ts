import type { Problem } from '../../../problem.ts';

/** `where` ends the sentence "It stands …". */
export function unsafePosition(expression: string, where: string): Problem {
  return {
    code: 'unsafe_position',
    message: `${expression} stands ${where}, where a value cannot be kept from acting as code.`,
    hint: 'Move it, or add "| raw" to pass it as code. Whoever supplies it can then run anything.',
  };
}

/** It does not quote the value, which may be sensitive. */
export function notANumber(what: string, where: string): Problem {
  return {
    code: 'unsafe_value',
    message: `${what} stands ${where}, so it must be a number.`,
    hint: 'Bash would run the commands in any other text there. Supply a number.',
  };
}
