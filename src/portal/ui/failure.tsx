import type { ReactNode } from 'react';
import { ApiError } from '../../client/index.ts';
import { Notice, ProblemText } from './notice.tsx';

export function Failure({ error, actions }: { error: Error | null; actions?: ReactNode }): ReactNode {
  if (!error) return null;
  const problems = error instanceof ApiError ? error.problems : [{ message: error.message }];
  return (
    <div role="alert">
      <Notice tone="bad" actions={actions}>
        {problems.map((problem, index) => (
          <ProblemText key={index} problem={problem} />
        ))}
      </Notice>
    </div>
  );
}
