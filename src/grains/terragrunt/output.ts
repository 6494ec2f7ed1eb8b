import type { Problem } from '../../problem.ts';
import { describeExit } from '../sdk/commands.ts';
import type { Exit } from '../sdk/workspace.ts';

const REPORT = /^\* Failed to execute ".*\/bridge\.py /;
/** Starts Terragrunt's summary of what failed. */
const SUMMARY = /^ERRO\S* error occurred:$/m;
const HEAD_BYTES = 1024;

const HINTS: [RegExp, string][] = [
  [
    /detected no outputs/,
    'Deploy that unit as a terragrunt grain of this blueprint, and name it in this grain\'s "depends-on". Or give the unit a remote_state, and apply it first.',
  ],
  [
    /prevent_destroy/,
    'Update the grain to a commit without prevent_destroy, or set "mode: no-termination" to leave its resources in place.',
  ],
  [
    /currently installed version of Terragrunt/,
    "Put a Terragrunt that fits terragrunt_version_constraint on the agent's PATH.",
  ],
  [
    /currently installed version of/,
    'Set "version" to an installed version that fits terraform_version_constraint.',
  ],
  [
    /ParentFileNotFound|Could not find a .* in any of the parent folders/,
    "Commit that file in one of the unit's parent folders. The grain has only its own repository.",
  ],
  [/Required environment variable \S+ - not found/, 'Set it under "env-vars", or give get_env() a default.'],
  [
    /downloading source url/,
    'Check terraform.source. For a private repository, list a credential under "authentication".',
  ],
  [
    /flag provided but not defined|unknown command/,
    "Grainyard needs Terragrunt 1.0 or later on the agent's PATH.",
  ],
];

/** The exit as Terraform alone would have given it. Undefined if Terraform reported no error. */
export function terraformsPart(exit: Exit): Exit | undefined {
  const [tail = ''] = exit.tail.split(SUMMARY);
  return /^Error: /m.test(tail) ? { ...exit, tail } : undefined;
}

/** For a failure that is Terragrunt's own, or a hook's. */
export function explainFailure(verb: string, exit: Exit): Problem {
  const hint = HINTS.find(([pattern]) => pattern.test(exit.tail))?.[1];
  const tail = exit.tail.split(SUMMARY).at(-1) ?? '';
  const message = `Terragrunt ${verb} ${describeExit({ ...exit, tail })}`;
  return { code: 'terragrunt_failed', message, ...(hint !== undefined && { hint }) };
}

/**
 * When Terraform fails, Terragrunt repeats its error output, indented. That may hold a whole state, in a form that
 * `catchStateDump` does not know. The function that this gives takes each chunk, and leaves the repeat out.
 */
export function dropRepeatedErrors(): (chunk: Buffer) => Buffer {
  let head = '';
  let isRepeat = false;
  return (chunk) => {
    let shown = '';
    // Latin-1 keeps every byte as it is.
    for (const piece of chunk.toString('latin1').split(/(?<=\n)/)) {
      if (head === '' && /^\S/.test(piece)) isRepeat = false;
      if (!isRepeat) shown += piece;
      head = (head + piece).slice(0, HEAD_BYTES);
      if (!piece.endsWith('\n')) continue;
      isRepeat ||= REPORT.test(head);
      head = '';
    }
    return Buffer.from(shown, 'latin1');
  };
}
