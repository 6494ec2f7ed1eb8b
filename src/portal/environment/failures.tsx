import type { ReactNode } from 'react';
import type { Environment } from '../../client/index.ts';
import { count } from '../ui/count.ts';
import { Problems } from '../ui/notice.tsx';

export const IN_VIEW = 2;

/** Only the first few are in view, so that the graph stays on the screen. */
export function Failures({ environment }: { environment: Environment }): ReactNode {
  const { errors, warnings: all } = environment.details.state;
  const waits = all.filter(({ code }) => code === 'waiting_for_environment');
  const warnings = all.filter((warning) => !waits.includes(warning));
  const more = errors.slice(IN_VIEW);
  const summary = [
    more.length > 0 && count(more.length, 'more error'),
    warnings.length > 0 && count(warnings.length, 'warning'),
  ]
    .filter(Boolean)
    .join(', ');
  return (
    <>
      <Problems tone="bad" problems={errors.slice(0, IN_VIEW)} />
      <Problems tone="info" problems={waits} />
      {summary && (
        <details>
          <summary>{summary}</summary>
          <div className="stack tight">
            <Problems tone="bad" problems={more} />
            <Problems tone="warn" problems={warnings} />
          </div>
        </details>
      )}
    </>
  );
}
