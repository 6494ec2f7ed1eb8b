import { constants } from 'node:os';
import { type Command, Option } from 'commander';
import { ApiError } from '../../client/error.ts';
import { Refusal } from '../../problem.ts';
import { describeFailure } from '../failure.ts';
import { formatProblem } from '../terminal/problems.ts';
import { aside, printJson } from '../terminal/screen.ts';
import { plain } from '../terminal/text.ts';
import { withOwnHint } from './hints.ts';
import { EXIT, EXIT_HELP, type Options } from './options.ts';
import { AUTHORING, CHANGING, type Definition, USING, WORKFLOWS } from './table.ts';

/** A local environment has no server, follows the working tree, and runs only while a command does. */
const CONFLICTS: Record<string, string[]> = {
  local: ['url', 'space', 'tokenFile', 'branch', 'tag', 'commit', 'schedule'],
  latest: ['branch', 'tag', 'commit'],
  tag: ['branch'],
};

export function addCommands(program: Command): void {
  program.commandsGroup('Writing blueprints:');
  for (const definition of AUTHORING) addCommand(program, definition);
  program.commandsGroup('Using environments:');
  for (const definition of USING) addCommand(program, definition);
  program.commandsGroup('Keeping an environment running:');
  for (const definition of CHANGING) addCommand(program, definition);
  program.commandsGroup('Running workflows:');
  for (const definition of WORKFLOWS) addCommand(program, definition);
}

function addCommand(program: Command, definition: Definition): void {
  const { usage, summary, flags, examples, notes } = definition;
  const sections = [notes, ['Examples:', ...examples].join('\n  grainyard '), EXIT_HELP];
  const command = program
    .command(usage)
    .description(summary)
    .addHelpText('after', `\n${sections.filter(Boolean).join('\n\n')}`)
    .showHelpAfterError('Add --help to see how it is used.')
    .configureOutput({ outputError: (text) => process.stderr.write(plain(text)) })
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.ok : EXIT.refused))
    .action(async () => {
      const options = command.opts<Options>();
      for (const stream of [process.stdout, process.stderr]) stream.on('error', leaveOnClosedPipe);
      const { act } = await definition.load();
      process.exitCode = await act(command.args, options).catch((error: unknown) =>
        reportError(error, options),
      );
    });
  for (const [flag, help] of Object.entries({
    ...flags,
    '--json': 'print the result or the error as JSON',
  })) {
    const option = new Option(flag, help);
    if (flag.endsWith('--verbose')) option.argParser<number | undefined>((_, earlier = 0) => earlier + 1);
    if (/<(name=\w+|variable|hosts|tags|grain)>/.test(flag))
      option.argParser<string[] | undefined>((value, earlier = []) => [...earlier, value]);
    command.addOption(option.conflicts(CONFLICTS[option.name()] ?? []));
  }
}

/** As other programs do when `head` has read enough. Node ignores the signal. */
function leaveOnClosedPipe(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EPIPE') throw error;
  process.exit(128 + constants.signals.SIGPIPE);
}

/** Tells why a command could not do its work, and gives the exit code. */
function reportError(error: unknown, options: Options): number {
  const { json } = options;
  if (!(error instanceof ApiError || error instanceof Refusal)) {
    const message = describeFailure(error);
    if (json) printJson({ message, errors: [{ code: 'internal_error', message }] });
    else aside.say(plain(message));
    return EXIT.failed;
  }
  const errors = error.problems.map((problem) => withOwnHint(problem, options));
  if (json) printJson({ message: error.message, errors });
  else for (const problem of errors) aside.say(formatProblem(aside, 'error', problem));
  if (error instanceof Refusal) return error.reason === 'unauthorized' ? EXIT.noServer : EXIT.refused;
  const isAnswer =
    error.status !== 401 && error.status < 500 && error.problems[0]?.code !== 'unexpected_reply';
  return error.status > 0 && isAnswer ? EXIT.refused : EXIT.noServer;
}
