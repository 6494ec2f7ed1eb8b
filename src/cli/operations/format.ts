import type { Operation, OperationDetail, Schemas } from '../../client/index.ts';
import { formatProblem } from '../terminal/problems.ts';
import type { Colour, Screen } from '../terminal/screen.ts';
import { indent, plain, plainLine, safeJson } from '../terminal/text.ts';

type Step = Schemas['OperationGrain'];
type Change = Pick<Step['changes'][number], 'target' | 'summary'> & { diff?: string | null };

export const KIND_NAMES: Record<Operation['kind'], string> = {
  launch: 'launch',
  update: 'update',
  reconcile: 'retry',
  end: 'teardown',
  preview: 'preview',
  drift_check: 'drift check',
  action: 'action',
};

const STATUSES: Record<Operation['status'], [Colour, verdict: string]> = {
  queued: ['cyan', 'waits its turn'],
  running: ['cyan', 'is under way'],
  awaiting: ['yellow', 'awaits an approval'],
  succeeded: ['green', 'succeeded'],
  failed: ['red', 'failed'],
  cancelled: ['yellow', 'was cancelled'],
};

const EFFECTS: Record<Step['action'], [Colour, mark: string]> = {
  add: ['green', '+'],
  change: ['yellow', '~'],
  remove: ['red', '-'],
  unknown: ['cyan', '?'],
  none: ['dim', '='],
};

const DIFF_COLOURS: Partial<Record<string, Colour>> = { '+': 'green', '-': 'red', '@': 'cyan' };

export function paintStatus({ paint }: Screen, { status }: Operation): string {
  return paint(STATUSES[status][0], status);
}

export function formatVerdict({ paint }: Screen, { kind, status }: Operation): string {
  return `The ${KIND_NAMES[kind]} ${paint(...STATUSES[status])}.`;
}

/** What a person needs to decide on an update. A dry run may fail where the real run would not. */
export function formatReview(screen: Screen, operation: OperationDetail): string {
  const failures = operation.errors.map((error) =>
    formatProblem(screen, 'warning', { ...error, message: `The preview failed. ${error.message}` }),
  );
  return [formatPreview(screen, operation), ...failures].join('\n\n');
}

export function formatPreview(screen: Screen, operation: OperationDetail): string {
  const counts = (['add', 'change', 'remove', 'unknown'] as const).flatMap((effect) => {
    const { length } = operation.grains.filter(({ action }) => action === effect);
    return length > 0 ? `${String(length)} ${effect === 'unknown' ? effect : `to ${effect}`}` : [];
  });
  const total = counts.length > 0 ? `Grains: ${counts.join(', ')}.` : 'No grain would change.';
  return [formatDifferences(operation), formatSteps(screen, operation), total].filter(Boolean).join('\n\n');
}

/** The commit and the inputs that it moves between. */
export function formatDifferences({ commit, inputs }: Operation): string {
  const move = (before: string | null, after: string): string =>
    before === null ? after : `${before} -> ${after}`;
  const { before, after } = commit;
  return [
    ...(after !== null && before !== after
      ? [`Commit: ${move(before && shorten(before), shorten(after))}`]
      : []),
    ...inputs.map(
      (input) =>
        `Input ${input.name}: ${move(input.before === null ? null : safeJson(input.before), safeJson(input.after))}`,
    ),
  ]
    .map(plainLine)
    .join('\n');
}

export function shorten(commit: string): string {
  return commit.slice(0, 8);
}

/** Each grain with its note and its changes. Those with nothing to tell share one line. */
export function formatSteps(screen: Screen, { kind, grains }: OperationDetail): string {
  const { paint } = screen;
  const hasEffects = kind !== 'drift_check' && kind !== 'action';
  const isQuiet = ({ action, note, changes }: Step): boolean =>
    note === null && changes.length === 0 && (!hasEffects || action === 'none');
  const sections = grains
    .filter((step) => !isQuiet(step))
    .map(({ path, action, note, changes }) => {
      const [colour, mark] = EFFECTS[action];
      const name = paint('bold', plainLine(path));
      const details = [note ? paint('dim', plainLine(note)) : '', formatChanges(screen, changes)];
      const title = hasEffects ? `${paint(colour, mark)} ${name}: ${paint(colour, action)}` : name;
      return [title, ...details.filter(Boolean).map((text) => indent(text))].join('\n');
    });
  // A shell action may change anything, and reports nothing.
  const quiet = kind === 'action' ? [] : grains.filter(isQuiet).map(({ path }) => plainLine(path));
  const label = kind === 'drift_check' ? 'No drift' : 'Unchanged';
  return [...sections, ...(quiet.length > 0 ? [paint('dim', `${label}: ${quiet.join(', ')}`)] : [])].join(
    '\n',
  );
}

/** By host or resource. A shell command has neither. */
export function formatChanges({ paint }: Screen, changes: Change[]): string {
  const paintDiff = (line: string): string => {
    const colour = DIFF_COLOURS[line.charAt(0)];
    return colour ? paint(colour, line) : line;
  };
  const byTarget = new Map<string, string[]>();
  for (const { target, summary, diff } of changes) {
    const lines = byTarget.get(target) ?? [];
    byTarget.set(target, lines);
    lines.push(target ? plainLine(summary) : `$ ${indent(plain(summary).trim()).trimStart()}`);
    if (diff) lines.push(indent(plain(diff).trimEnd().split('\n').map(paintDiff).join('\n')));
  }
  return [...byTarget]
    .sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true }))
    .map(([target, lines]) =>
      target ? `${paint('cyan', plainLine(target))}\n${indent(lines.join('\n'))}` : lines.join('\n'),
    )
    .join('\n');
}
