import type { Problem } from '../../problem.ts';
import type { Options } from './options.ts';

const HINTS: Record<string, string> = {
  invalid_token: 'Run "grainyard login", or give another token with GRAINYARD_TOKEN or --token-file.',
  revision_not_found:
    '"grainyard history" lists the revisions. A preview, or an update that was denied or undone, leaves none to go back to.',
  missing_reference:
    'Give a published environment with --reference NAME=ENVIRONMENT. A nested blueprint gets it from its parent.',
  reference_not_found: 'Its owner can publish it with "grainyard publish".',
  wrong_scope:
    'Use "grainyard start WORKFLOW" for the scope space. Add an environment for env, and also --resource for env_resource.',
  workflow_not_enabled: 'A space admin enables it with "grainyard enable".',
  not_a_workflow: '"grainyard workflows" lists the workflows. "grainyard launch" launches other blueprints.',
  operation_not_found: '"grainyard history" lists them.',
  playbook_not_supported: 'Name that grain, and no other, with --grain.',
};

/** The server's own are about spaces, which `run` fills from its flags. */
const LOCAL_HINTS: Record<string, string> = {
  parameter_not_found: 'Give it to "grainyard run" with --param NAME=VALUE, --params FILE or --secret NAME.',
  credential_not_found: 'Give it to "grainyard run" with --credentials FILE.',
  ref_not_found: 'For a tag, a commit or another branch, give the repository: --store NAME=file:///PATH.',
};

/** The server's hints name routes and fields, where the command line has commands and flags. */
export function withOwnHint(problem: Problem, { local }: Options): Problem {
  const own = HINTS[problem.code] ?? (local ? LOCAL_HINTS[problem.code] : undefined);
  const hint = problem.hint
    ?.replace('"allow_removal": true', '--allow-removal')
    .replace(/\b([Rr]econcile the environment)/, '$1 with "grainyard retry"');
  return { ...problem, hint: own ?? hint };
}
