import type { Problem } from '../../problem.ts';
import type { AnsibleEvent } from './events.ts';

const longestMessage = 4000;
const logRecord = /^\d{4}-\d\d-\d\d [\d:,]+ p=\d+ u=.*? n=\S+ \w*\| /m;
const errorMark = /^(ERROR!|\[ERROR\]:) /;

interface Evidence {
  exitCode: number;
  events: AnsibleEvent[];
  /** The end of Ansible's own log file: the only record of errors from before callbacks are loaded. */
  log: string;
}

/** Why a playbook failed, if it did. The exit code alone cannot say: 0, 2 and 4 each mean several things. */
export function explainFailure({ exitCode, events, log }: Evidence): Problem | undefined {
  if (exitCode === 0) return explainNoHosts(events);

  const failure = events.find((event) => event.event === 'failure');
  if (failure) {
    const { task, host, message, otherHosts } = failure;
    const hosts = otherHosts > 0 ? `${host} (and ${String(otherHosts)} more failed)` : host;
    return failure.unreachable
      ? { code: 'host_unreachable', message: `Task "${task}" could not reach ${hosts}: ${message}` }
      : { code: 'task_failed', message: `Task "${task}" failed on ${hosts}: ${message}` };
  }

  const error = lastError(log);
  if (error) return explainError(error);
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

function explainNoHosts(events: AnsibleEvent[]): Problem | undefined {
  const patterns = events.flatMap((event) => (event.event === 'play' ? [JSON.stringify(event.hosts)] : []));
  const unmatched = events.filter((event) => event.event === 'no_hosts');
  if (patterns.length === 0 || unmatched.length < patterns.length) return undefined;
  return noHostsMatched(`No host matched ${[...new Set(patterns)].join(' or ')}, so nothing ran.`);
}

function noHostsMatched(message: string): Problem {
  return {
    code: 'no_hosts_matched',
    message,
    hint: 'Check the play\'s "hosts" against inventory-file and any --limit. "all" does not include an implicit localhost.',
  };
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
  const record = log.split(logRecord).findLast((text) => errorMark.test(text));
  const error = record?.replace(errorMark, '').trim();
  // All or nothing: a secret that was cut in two could no longer be found and masked.
  return error && error.length <= longestMessage ? error : undefined;
}
