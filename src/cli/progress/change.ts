import type { Environment } from '../../client/index.ts';
import { retry } from '../../client/reconnect.ts';
import { EXIT, type Options } from '../commands/options.ts';
import { formatVerdict } from '../operations/format.ts';
import { exitCodeOfOperation, readOperation } from '../operations/read.ts';
import { withEnvironment } from '../session/open.ts';
import { PATIENCE_MS } from '../session/patience.ts';
import type { Target } from '../session/session.ts';
import { aside, printJson } from '../terminal/screen.ts';
import { plainLine } from '../terminal/text.ts';
import { followProgress } from './follow.ts';
import { exitCodeOf, paintState } from './grains.ts';
import { readEnvironment, readOutcome, showOutcome } from './outcome.ts';

/**
 * Makes a request of an environment. A local one is always waited for, since its grains run in this process. If the
 * request gives an operation's id, that operation's failure counts even when the environment ends up well.
 */
export function changeEnvironment(
  idOrName: string,
  options: Options,
  request: (target: Target) => Promise<string | undefined>,
): Promise<number> {
  return withEnvironment(idOrName, options, 'execute', async (target) => {
    const before = await readEnvironment(target);
    const id = await request(target);
    if (options.wait ?? options.local) {
      const code = exitCodeOf(await awaitOutcome(target, options, before));
      if (code !== EXIT.ok || id === undefined) return code;
      const operation = await retry(() => readOperation(target, id), { patienceMs: PATIENCE_MS });
      if (operation.status !== 'succeeded') aside.say(formatVerdict(aside, operation));
      return exitCodeOfOperation(operation);
    }
    const outcome = await readOutcome(target, await readEnvironment(target), options);
    if (options.json) printJson(outcome);
    else aside.say(`${plainLine(outcome.name)} is ${paintState(aside, outcome.status)}.`);
    return EXIT.ok;
  });
}

export async function awaitOutcome(
  target: Target,
  options: Options,
  before?: Environment,
): Promise<Environment> {
  const environment = await followProgress(target, { before });
  const outcome = await showOutcome(target, environment, options);
  if (options.json) printJson(outcome);
  return environment;
}
