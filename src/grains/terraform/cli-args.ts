import { Refusal } from '../../problem.ts';
import type { EnvChanges } from '../sdk/commands.ts';

// People set TF_CLI_ARGS_plan or TF_CLI_ARGS_apply for a pipeline that runs both, or one. Whichever commands a run
// needs, the options that shape the plan go to the command that makes it.

/** A word as a shell would see it, with its quotes. The options listed here may have their value in the next word. */
const WORD = String.raw`(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s"'\\])+`;
const OPTION = new RegExp(String.raw`(?:--?(?:var|var-file|target|exclude|replace)\s+)?${WORD}`, 'gs');

const VARIABLE = /^["']?--?var(?:-file)?[=\s]/;
const PLANNING = /^["']?--?(?:var|var-file|target|exclude|replace|refresh)[=\s]/;
export const REFUSED =
  /^["']?--?(?:(?:refresh-only|destroy|help)(?:=true)?["']?$|state(?:-out)?(?:=|$)|backend=false)/;

export type Verb = 'plan' | 'apply' | 'apply plan' | 'destroy' | 'plan destroy';

/** The environment's changes for a command. `apply plan` applies a saved plan, and `plan destroy` plans a destroy. */
export function cliArgumentsFor(verb: Verb, env: Record<string, string>): EnvChanges {
  const [plan, apply, destroy] = ['plan', 'apply', 'destroy'].map((each) =>
    optionsIn(env[`TF_CLI_ARGS_${each}`]),
  );
  const only = (pattern: RegExp, options: string[] = []): string[] =>
    options.filter((each) => pattern.test(each));
  const join = (...lists: (string[] | undefined)[]): string => lists.flatMap((list) => list ?? []).join(' ');
  switch (verb) {
    case 'plan':
      return { TF_CLI_ARGS_plan: join(plan, only(PLANNING, apply)) };
    case 'apply':
      return { TF_CLI_ARGS_apply: join(only(PLANNING, plan), apply) };
    case 'apply plan':
      return { TF_CLI_ARGS_apply: join(apply?.filter((option) => !PLANNING.test(option))) };
    case 'destroy':
      return { TF_CLI_ARGS_destroy: join(only(VARIABLE, plan), only(VARIABLE, apply), destroy) };
    case 'plan destroy':
      return {
        TF_CLI_ARGS_plan: join(
          ['-destroy'],
          only(VARIABLE, plan),
          only(VARIABLE, apply),
          only(PLANNING, destroy),
        ),
      };
  }
}

/** Refuses options with which a deploy would deploy nothing, or put its state where no later run finds it. */
export function checkCliArguments(env: Record<string, string>): void {
  for (const name of ['', '_init', '_plan', '_apply'].map((ending) => `TF_CLI_ARGS${ending}`)) {
    const option = optionsIn(env[name]).find((each) => REFUSED.test(each));
    if (option === undefined) continue;
    throw new Refusal('invalid', {
      code: 'invalid_value',
      message: `With "${option}" in ${name}, the grain would count as deployed and could not be updated or destroyed.`,
      hint: 'Remove it. To look at a plan first, set "auto-approve: false".',
      path: 'env-vars',
    });
  }
}

function optionsIn(text = ''): string[] {
  return text.match(OPTION) ?? [];
}
