import { CircleAlert, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { ApiError, type Problem } from '../../client/index.ts';
import { HINTS } from './hints.ts';

const ICONS = { bad: CircleAlert, warn: TriangleAlert, info: Info };

interface Props {
  tone: keyof typeof ICONS;
  actions?: ReactNode;
  children: ReactNode;
}

export function Notice({ tone, actions, children }: Props): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div className={`notice ${tone}`}>
      <Icon />
      <div className="notice-text">{children}</div>
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

export function ProblemText({ problem }: { problem: Problem }): ReactNode {
  const { code, message, line, column } = problem;
  const hint = problem.hint && (HINTS[code] ?? problem.hint);
  return (
    <>
      <p className="message">
        {line !== undefined && <code className="tag">line {[line, column].filter(Boolean).join(':')}</code>}{' '}
        {message}
      </p>
      {hint && (
        <p className="message">
          <strong>Hint:</strong> {hint}
        </p>
      )}
    </>
  );
}

export function Problems({ tone, problems }: { tone: Props['tone']; problems: Problem[] }): ReactNode {
  return problems.map((problem, index) => (
    <Notice key={index} tone={tone}>
      <ProblemText problem={problem} />
    </Notice>
  ));
}

export function Failure({ error, actions }: { error: Error | null; actions?: ReactNode }): ReactNode {
  if (!error) return null;
  return (
    <div role="alert">
      <Notice tone="bad" actions={actions}>
        {problemsOf(error).map((problem, index) => (
          <ProblemText key={index} problem={problem} />
        ))}
      </Notice>
    </div>
  );
}

export function problemsOf(error: Error | null): Problem[] {
  if (!error) return [];
  return error instanceof ApiError
    ? error.problems
    : [{ name: error.name, code: '', message: error.message }];
}
