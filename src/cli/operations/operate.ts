import {
  ApiError,
  type OperationDetail,
  type OperationRequest,
  unwrap,
  waitForOperation,
} from '../../client/index.ts';
import { stringifyJson } from '../../json-text.ts';
import { Refusal } from '../../problem.ts';
import { EXIT, type Options } from '../commands/options.ts';
import type { Asking } from '../progress/approvals.ts';
import { readEnvironment } from '../progress/outcome.ts';
import { PATIENCE_MS } from '../session/patience.ts';
import { commandFor, type Target } from '../session/session.ts';
import { listenForStop } from '../signals.ts';
import { aside, out, printJson } from '../terminal/screen.ts';
import { plainLine } from '../terminal/text.ts';
import { followOperation } from './follow.ts';
import { exitCodeOfOperation, readOperation } from './read.ts';
import { showResult } from './result.ts';

/** Gives the operation's id. The flags that every kind takes are added to the request. */
export async function submit(
  { client, path }: Target,
  request: OperationRequest,
  { limit, tags, skipTags, verbose, comment }: Options,
): Promise<string> {
  const body = { ...request, limit, tags, skip_tags: skipTags, verbosity: verbose, comment };
  const { id } = await unwrap(
    client.POST('/api/spaces/{space}/environments/{id}/operations', {
      params: { path },
      body,
      bodySerializer: stringifyJson,
    }),
  );
  return id;
}

/** Starts an operation, tells how it turns out, and gives the exit code. `start` gives the operation's id. */
export async function operate(
  target: Target,
  options: Options,
  start: () => Promise<string>,
): Promise<number> {
  if (options.local) await requireNoApproval(target, options);
  const id = await start();
  if (options.wait === false && !options.local) {
    if (options.json) printJson(await readOperation(target, id));
    else out.say(plainLine(id));
    return EXIT.ok;
  }
  if (!options.local) return awaitResult(target, id, options);
  const { operation, code } = await followLocally(target, id, {});
  await report(target, operation, options);
  return code;
}

export async function awaitResult(target: Target, id: string, options: Options): Promise<number> {
  const operation = await followOperation(target, id, {});
  await report(target, operation, options);
  return exitCodeOfOperation(operation);
}

/** Its grains run in this process, so Ctrl-C cancels the operation. */
export async function followLocally(
  target: Target,
  id: string,
  asking: Asking,
): Promise<{ operation: OperationDetail; code: number }> {
  const signal = listenForStop();
  try {
    const operation = await followOperation(target, id, { ...asking, signal });
    return { operation, code: exitCodeOfOperation(operation) };
  } catch (error) {
    if (!signal.aborted) throw error;
    aside.say('\nCancelling. The environment stays up.');
    await cancel(target, id);
    const operation = await waitForOperation(
      target.client,
      { ...target.path, operation: id },
      { patienceMs: PATIENCE_MS },
    );
    return { operation, code: EXIT.interrupted };
  }
}

/** One that has finished meanwhile is left as it is. */
export async function cancel({ client, path }: Target, operation: string): Promise<void> {
  const params = { path: { ...path, operation } };
  try {
    await client.POST('/api/spaces/{space}/environments/{id}/operations/{operation}/cancel', { params });
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 409)) throw error;
  }
}

async function report(target: Target, operation: OperationDetail, options: Options): Promise<void> {
  const result = await showResult(target, operation, options);
  if (options.json) printJson({ ...result.operation, environment: result.environment });
}

/** With no server to start it later, a local operation cannot be left waiting its turn. */
async function requireNoApproval(target: Target, options: Options): Promise<void> {
  if ((await readEnvironment(target)).details.computed_status !== 'Awaiting') return;
  throw new Refusal('conflict', {
    code: 'wrong_state',
    message: 'The environment awaits an approval.',
    hint: `Give it first, or deny it with --deny: ${commandFor('approve', [target.path.id], options)}`,
  });
}
