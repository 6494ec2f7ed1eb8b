import type { ReactNode } from 'react';
import { count } from '../../ui/count.ts';

interface Change {
  target: string;
  summary: string;
  diff?: string | null;
}

interface Group {
  targets: string[];
  changes: Change[];
}

const OPEN_AT_FIRST = 5;

/** By host or resource. A shell grain's commands have no target. */
export function ChangesByTarget({ changes }: { changes: Change[] }): ReactNode {
  return groupByTarget(changes).map(({ targets, changes }, index) => (
    <details key={targets[0]} className="target" open={index < OPEN_AT_FIRST}>
      <summary>
        <strong>{targets.join(', ') || 'Commands'}</strong>{' '}
        {targets[0] && <span className="small">{count(changes.length, 'change')}</span>}
      </summary>
      <ul className="stack tight">
        {changes.map(({ target, summary, diff }, index) => (
          <li key={index}>
            {target ? <p>{summary}</p> : <pre className="code">{summary}</pre>}
            {diff && <Diff text={diff} />}
          </li>
        ))}
      </ul>
    </details>
  ));
}

/** Hosts with the very same changes share a group, so that the one that differs stands out. */
export function groupByTarget(all: Change[]): Group[] {
  const byTarget = new Map<string, Change[]>();
  for (const change of all) byTarget.set(change.target, [...(byTarget.get(change.target) ?? []), change]);
  const groups = new Map<string, Group>();
  for (const [target, changes] of [...byTarget].sort(([a], [b]) =>
    a.localeCompare(b, 'en', { numeric: true }),
  )) {
    const key = JSON.stringify(changes.map(({ summary, diff }) => [summary, diff]));
    groups.set(key, { changes, targets: [...(groups.get(key)?.targets ?? []), target] });
  }
  return [...groups.values()];
}

function Diff({ text }: { text: string }): ReactNode {
  // Terraform indents its marks. In a unified diff, an indented "-" belongs to a line that stays.
  const mark = /^@@ /m.test(text) ? /^(?!--- |\+\+\+ )([-+@])/ : /^\s*([-+~])/;
  return (
    <pre className="code diff" tabIndex={0}>
      {text.split('\n').map((line, index) => (
        <span key={index} data-mark={mark.exec(line)?.[1]}>
          {line}
          {'\n'}
        </span>
      ))}
    </pre>
  );
}
