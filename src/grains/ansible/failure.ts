import { stripVTControlCharacters } from 'node:util';
import type { Problem } from '../../problem.ts';
import type { AnsibleEvent, TaskFailure } from './events.ts';
import { hintFor, noHostsHint } from './hints.ts';

const longestMessage = 4000;
const errorMark = /^(?:ERROR!|\[ERROR\]:) /m;
/** The quoted source that follows "Origin" has its long lines cut, and a secret that was cut cannot be masked. */
const errorEnd = /^(?:\[(?:DEPRECATION )?WARNING\]|PLAY |usage: )|(?<=^Origin: .*)\n/m;
/** Said of every failure, or by ssh on its way. The keys are those that a script may add, not the grain's. */
const noise =
  /^Task failed: |Warning: Permanently added .*\s*|no such identity: .*\/\.ssh\/id_(?:ed25519|ecdsa|rsa): .*\s*/g;

interface Evidence {
  exitCode: number;
  events: AnsibleEvent[];
  /** The end of Ansible's output: the only record of errors that no callback hears of. */
  log: string;
  isolated: boolean;
  /** A `group_vars` or `host_vars` of the repository that Ansible does not read. */
  unreadVariables?: string;
}

/** Why a playbook failed, if it did. The exit code alone cannot say: 0, 2 and 4 each mean several things. */
export function explainFailure({ exitCode, events, log, ...circumstances }: Evidence): Problem | undefined {
  if (exitCode === 0) return explainNoHosts(events);

  const failure = events.find((event) => event.event === 'failure');
  if (failure) return withHint(explainTask(failure), hintFor({ ...failure, ...circumstances }));

  const error = lastError(log);
  if (error) return withHint(explainError(error), hintFor({ message: error, ...circumstances }));
  if (exitCode === 2 && events.length === 0) {
    return {
      code: 'invalid_arguments',
      message: 'ansible-playbook did not accept its arguments.',
      hint: "Check command-arguments; the run's log names the one at fault.",
    };
  }
  return {
    code: 'playbook_error',
    message: `ansible-playbook ended with exit code ${String(exitCode)}.`,
    hint: "The run's log has the cause.",
  };
}

function withHint(problem: Problem, hint: string | undefined): Problem {
  return hint ? { ...problem, hint } : problem;
}

function explainTask({ task, host, delegatedTo, message, otherHosts, unreachable }: TaskFailure): Problem {
  const others = otherHosts > 0 ? ` (and ${String(otherHosts)} more failed)` : '';
  const where = delegatedTo && delegatedTo !== host ? `${delegatedTo} for ${host}${others}` : host + others;
  const cause = message.replace(noise, '');
  return unreachable
    ? { code: 'host_unreachable', message: `Task "${task}" could not reach ${where}: ${cause}` }
    : { code: 'task_failed', message: `Task "${task}" failed on ${where}: ${cause}` };
}

function explainNoHosts(events: AnsibleEvent[]): Problem | undefined {
  const patterns = events.flatMap((event) => (event.event === 'play' ? [JSON.stringify(event.hosts)] : []));
  const unmatched = events.filter((event) => event.event === 'no_hosts');
  if (patterns.length === 0 || unmatched.length < patterns.length) return undefined;
  return noHostsMatched(`No host matched ${[...new Set(patterns)].join(' or ')}, so nothing ran.`);
}

function noHostsMatched(message: string): Problem {
  return { code: 'no_hosts_matched', message, hint: noHostsHint };
}

function explainError(error: string): Problem {
  if (/^(Completely failed to parse inventory|No inventory was parsed)/.test(error)) {
    return {
      code: 'invalid_inventory',
      message: error,
      hint: "Check that the inventory exists; the run's log shows what each of Ansible's readers found wrong with it.",
    };
  }
  if (error.includes('leaves us with no hosts to target')) return noHostsMatched(error);
  return { code: 'playbook_error', message: `Ansible could not run the playbook: ${error}` };
}

function lastError(log: string): string | undefined {
  const [, ...errors] = stripVTControlCharacters(log).split(errorMark);
  const error = errors.at(-1)?.split(errorEnd)[0]?.trim();
  // All or nothing: a secret that was cut in two could no longer be found and masked.
  return error && error.length <= longestMessage ? error : undefined;
}
