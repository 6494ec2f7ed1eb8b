import { type Environment, type Schemas, unwrap } from '../../client/index.ts';
import { grainsOf } from '../progress/grains.ts';
import type { Target } from '../session/session.ts';
import type { Screen } from '../terminal/screen.ts';
import { indent, plainLine } from '../terminal/text.ts';
import { formatTime } from '../terminal/time.ts';
import { formatChanges } from './format.ts';

const FINDINGS = {
  clean: ['green', 'found none'],
  drifted: ['yellow', 'found drift'],
  failed: ['red', 'failed'],
} as const;

export function readDriftSchedule({ client, path }: Target): Promise<Schemas['DriftSchedule']> {
  return unwrap(client.GET('/api/spaces/{space}/environments/{id}/drift_schedule', { params: { path } }));
}

/** What the checks since the last deploy have found. */
export function formatDrift(
  screen: Screen,
  environment: Environment,
  schedule: Schemas['DriftSchedule'],
): string {
  const { status, checked_at: time = '' } = environment.details.state.drift.deployment;
  const [colour, words] = FINDINGS[status ?? 'clean'];
  const last = status
    ? `Drift: the check at ${formatTime(time)} ${screen.paint(colour, words)}.`
    : 'Drift: not checked since the last deploy.';
  const grains = grainsOf(environment).flatMap(({ path, state }) => {
    const { findings = [], error } = state.drift.deployment;
    const details = [error && plainLine(error.message), formatChanges(screen, findings)].filter(Boolean);
    if (details.length === 0) return [];
    return indent(`${screen.paint('bold', plainLine(path))}\n${indent(details.join('\n'))}`);
  });
  const planned = schedule.cron === null ? [] : [`It is checked at ${formatSchedule(schedule)}.`];
  return [last, ...grains, ...planned].join('\n');
}

export function formatSchedule({ cron, timezone, next_run_at: next }: Schemas['DriftSchedule']): string {
  return plainLine(`"${cron ?? ''}" (${timezone ?? ''})${next ? `, next at ${formatTime(next)}` : ''}`);
}
