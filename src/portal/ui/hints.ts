import type { Problem } from '../../client/index.ts';

const AFTER_RESTORE = 'An account admin can resume everything that the restore has held.';
const IN_USE = 'End them first, or edit it in place of deleting it.';

/** By a problem's code, in place of the server's hints that name routes and JSON fields. */
const HINTS: Partial<Record<string, string>> = {
  agent_exists: 'Choose another name, or New token on the one that is in the list.',
  credential_exists: 'Give it another name, or change the one that is in the list.',
  credential_in_use: IN_USE,
  end_held_after_restore: `Choose Extend or End. ${AFTER_RESTORE}`,
  environment_not_found: 'Environments lists those that you may see.',
  environment_protected: "To end its protection, the environment's owner or a space admin chooses Unprotect.",
  held_after_restore: `End still works. ${AFTER_RESTORE}`,
  no_hosts_matched: "Check its spelling. A grain's Resources lists its hosts.",
  operation_not_found: "The History lists the environment's operations.",
  parameter_exists: 'Give it another name, or choose Edit on the one that is in the list.',
  parameter_in_use: IN_USE,
  removal_not_allowed:
    'Choose Update, with no limit or tags, and allow the removal. To keep a renamed grain, give it "moved-from" in the blueprint.',
  repository_syncing: 'Try again in a moment.',
  revision_not_found: 'Choose a launch or an update that succeeded in the History.',
  run_not_found: "The History lists the environment's runs.",
  stale_version: 'Close this and open it again, to see what it holds now.',
  too_many_environments: "End one, or ask a space admin to raise the blueprint's limit.",
  too_many_operations: 'Wait for them, or choose Cancel on some in the History.',
  user_not_found: 'An account admin adds users.',
  webhook_target_forbidden: 'An account admin can add it to the allowed targets.',
};

/** By a problem's code, in place of both the server's message and its hint. */
const TEXTS: Partial<Record<string, Pick<Problem, 'message' | 'hint'>>> = {
  idempotency_key_reused: {
    message:
      'Your earlier attempt went through, although its reply was lost. What you changed since was not sent.',
    hint: 'Look at its result first. Sending the form again does it a second time.',
  },
  missing_input: { message: 'This needs a value.', hint: undefined },
  server_unreachable: {
    message: 'The server cannot be reached.',
    hint: 'Check your connection, and try again.',
  },
};

/** Words of the API, wherever they turn up. */
const PHRASES: [RegExp, string][] = [
  [/, as GET with \?wait= does, or cancel its runs/, ', or choose Cancel run'],
  [/^Reconcile the environment to deploy it again, or end it/, 'Choose Retry to deploy it again, or End'],
  [/^Reconcile the environment, which/, 'Choose Retry, which'],
  [/forget the old key with .*, and retry/, 'a developer can forget the old key under Details. Then retry'],
  [/an access_token or a credential_name/, 'an access token or a credential'],
  [/^credential_data\.\w+/, 'This'],
  [/credential_data\.env or credential_data\.files/, 'a variable or a file'],
  [/\bcredential_data\./g, ''],
  [/^Send (the whole file.*) `jq .*/, 'Paste $1'],
  [/\bfallback_agent\b/g, 'fallback agent'],
  [/\bmax_duration\b/g, 'longest duration'],
  [/\bdefault_duration\b/g, 'default duration'],
  [/\bdefault_extend\b/g, 'default extension'],
  [/\balways_on\b/g, 'always on'],
];

/** A sentence that only a caller of the API can act on. */
const FOR_SCRIPTS =
  /\b(GET|PUT|POST|PATCH|DELETE)\b|\/api\/|\s\/(operations|runs|states|plans|docs|introspection)\b|\s\?\w+=|scheduled_end_time|Authorization: /;

/** The problem as someone in a browser can act on it. `label` is that of the field where it is shown. */
export function inPeoplesWords(problem: Problem, label?: string): Problem {
  const { code, path } = problem;
  const texts = code === 'missing_input' && label === undefined ? undefined : TEXTS[code];
  if (texts) return { ...problem, ...texts };
  const hint = (problem.hint && (HINTS[code] ?? rephrase(problem.hint)))
    ?.split(/(?<=\.) /)
    .filter((sentence) => !FOR_SCRIPTS.test(sentence))
    .join(' ');
  const message = rephrase(problem.message);
  if (code !== 'invalid_request' || !path || !message.startsWith(`"${path}"`))
    return { ...problem, message, hint };

  const name =
    label ??
    path
      .replace(/^.*\./, '')
      .replaceAll('_', ' ')
      .replace(/^./, (first) => first.toUpperCase());
  const fault = message.slice(path.length + 2).replace(/^: (?=must|is)/, ' ');
  return { ...problem, message: (name + fault).replace(/\.?$/, '.'), hint };
}

function rephrase(text: string): string {
  return PHRASES.reduce((result, [phrase, words]) => result.replace(phrase, words), text);
}
