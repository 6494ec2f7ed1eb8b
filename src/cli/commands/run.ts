import { realpath } from 'node:fs/promises';
import path from 'node:path';
import { ApiError } from '../../client/index.ts';
import { Refusal } from '../../problem.ts';
import { explainGit } from '../local/connect-tree.ts';
import { findLive } from '../local/find-live.ts';
import { claimInstallation } from '../local/installations.ts';
import { launchLocally } from '../local/launch.ts';
import { rerun } from '../local/rerun.ts';
import { readFolder, readSupplies } from '../local/supplies.ts';
import { findRoot } from '../local/working-tree.ts';
import { followProgress } from '../progress/follow.ts';
import { exitCodeOf } from '../progress/grains.ts';
import { type Outcome, readEnvironment, showOutcome } from '../progress/outcome.ts';
import { commandFor, type Target } from '../session/session.ts';
import { listenForStop } from '../signals.ts';
import { formatProblem, type SourceFile } from '../terminal/problems.ts';
import { aside, printJson } from '../terminal/screen.ts';
import { plainLine } from '../terminal/text.ts';
import { withOwnHint } from './hints.ts';
import { type Action, EXIT, type Options } from './options.ts';
import { checkFile } from './validate.ts';
import { withUploads } from './uploads.ts';
import { readGivenFile, readValues } from './values.ts';

/** A workflow's run that is stopped has failed. */
const OVER: Outcome['status'][] = ['Ended', 'Failed'];

export const act: Action = async ([given = ''], flags) => {
  const options = { ...flags, local: true };
  const content = await readGivenFile(given);
  const { errors, source } = checkFile(given, content);
  if (errors.length > 0) {
    report(new Refusal('invalid', errors), source, options);
    return EXIT.failed;
  }
  try {
    return await run(given, content, options);
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 422)) throw error;
    report(error, source, options);
    return EXIT.refused;
  }
};

async function run(given: string, content: Buffer, options: Options): Promise<number> {
  const inputs = await readValues('--input', options.input, options.inputs);
  const supplies = await readSupplies(options);
  const file = path.join(await realpath(path.dirname(given)), path.basename(given));
  const root = await (options.root === undefined
    ? findRoot(file).catch(explainGit)
    : readFolder('--root', options.root));
  const live = options.rm ? undefined : await findLive(file, options);
  const asked = {
    file,
    content,
    inputs,
    supplies,
    root: live && options.root === undefined ? live.record.root : root,
  };
  aside.say(plainLine(`Running ${given} on the files in ${asked.root}`));

  const installation = live?.installation ?? (await claimInstallation(options));
  try {
    const complete = { ...asked, inputs: await withUploads(installation, inputs, options) };
    if (live) return await rerun(live, complete, options);
    const id = await launchLocally(installation, complete, options);
    return await seeThrough(
      { client: installation.client, path: { space: installation.space, id } },
      options,
    );
  } finally {
    await installation.close();
  }
}

async function seeThrough(target: Target, options: Options): Promise<number> {
  const signal = listenForStop();
  const howToEnd = plainLine(`To end it: ${commandFor('end', [target.path.id], options)}`);
  const environment = await followProgress(target, { yes: options.yes, signal }).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  const outcome = environment && (await showOutcome(target, environment, options));
  if (!environment) aside.say(`\nCancelling. Another Ctrl-C leaves it as it is. ${howToEnd} `.trimEnd());
  // A workflow's run that has finished leaves nothing to end.
  const isFinished = environment?.is_workflow && environment.details.state.current_state === 'inactive';
  const teardown = !environment || (options.rm && !isFinished) ? await tearDown(target, options) : undefined;
  const isOver = teardown ? OVER.includes(teardown.status) : isFinished;
  if (!isOver) aside.say(`\n${howToEnd}`);

  if (options.json) printJson({ ...(outcome ?? teardown), teardown });
  if (!environment) return EXIT.interrupted;
  return teardown && !isOver ? EXIT.failed : exitCodeOf(environment);
}

async function tearDown(target: Target, options: Options): Promise<Outcome> {
  const before = await readEnvironment(target);
  aside.say('');
  await target.client.DELETE('/api/spaces/{space}/environments/{id}', { params: { path: target.path } });
  return showOutcome(target, await followProgress(target, { before, yes: options.yes }), {
    ...options,
    rm: false,
  });
}

function report({ message, problems }: Refusal | ApiError, source: SourceFile, options: Options): void {
  const errors = problems.map((problem) => withOwnHint(problem, options));
  if (options.json) printJson({ message, errors });
  else
    for (const error of errors)
      aside.say(formatProblem(aside, 'error', error, error.line ? source : undefined));
}
