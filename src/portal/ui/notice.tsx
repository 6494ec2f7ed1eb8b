import { CircleAlert, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Problem } from '../../client/index.ts';
import { inPeoplesWords } from './hints.ts';
import { problemsOf } from './problems.ts';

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

/** `label` is that of the field where it is shown. */
export function ProblemText({ problem, label }: { problem: Problem; label?: string }): ReactNode {
  const { message, hint, line, column } = inPeoplesWords(problem, label);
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
      <ProblemList problems={problemsOf(error)} actions={actions} />
    </div>
  );
}

export function ProblemList({ problems, actions }: { problems: Problem[]; actions?: ReactNode }): ReactNode {
  return (
    <Notice tone="bad" actions={actions}>
      {problems.map((problem, index) => (
        <ProblemText key={index} problem={problem} />
      ))}
    </Notice>
  );
}
