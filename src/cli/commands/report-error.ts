import { ApiError } from '../../client/error.ts';
import { Refusal } from '../../problem.ts';
import { describeFailure } from '../failure.ts';
import { formatProblem } from '../terminal/problems.ts';
import { aside, printJson } from '../terminal/screen.ts';
import { plain } from '../terminal/text.ts';
import { EXIT, type Options } from './options.ts';

/** Tells why a command could not do its work, and gives the exit code. */
export function reportError(error: unknown, { json }: Options): number {
  if (!(error instanceof ApiError || error instanceof Refusal)) {
    const message = describeFailure(error);
    if (json) printJson({ message, errors: [{ code: 'internal_error', message }] });
    else aside.say(plain(message));
    return EXIT.failed;
  }
  if (json) printJson({ message: error.message, errors: error.problems });
  else for (const problem of error.problems) aside.say(formatProblem(aside, 'error', problem));
  if (error instanceof Refusal) return error.reason === 'unauthorized' ? EXIT.noServer : EXIT.refused;
  const isAnswer =
    error.status !== 401 && error.status < 500 && error.problems[0]?.code !== 'unexpected_reply';
  return error.status > 0 && isAnswer ? EXIT.refused : EXIT.noServer;
}
