import type { ReactNode } from 'react';
import type { Run } from '../../../client/index.ts';
import { Card } from '../../ui/card.tsx';
import { count } from '../../ui/count.ts';
import { lookOf, Status } from '../../ui/status.tsx';
import { describeSpan, useNow } from '../../ui/time.tsx';
import { isOpen } from '../grains.ts';
import { lengthOf, placeRuns } from './place-runs.ts';

interface Props {
  runs: Run[];
  selected: string | undefined;
  onSelect: (run: Run) => void;
}

export function Timeline({ runs, selected, onSelect }: Props): ReactNode {
  const now = useNow(runs.some(isOpen) ? 500 : 60_000);
  return (
    <Card title="Timeline" tools={<span className="muted small">{count(runs.length, 'run')}</span>}>
      {runs.length === 0 && <p className="card-body muted">Nothing has run yet.</p>}
      <ol className="timeline">
        {placeRuns(runs, now).map(({ run, queued, started, finished }) => {
          const length = lengthOf(run, now);
          return (
            <li key={run.id}>
              <button
                aria-pressed={run.id === selected}
                title={new Date(run.queued_at).toLocaleString()}
                onClick={() => onSelect(run)}
              >
                <span>
                  {run.grain}{' '}
                  <span className="muted small">
                    {run.phase.replace('_', ' ')}
                    {run.attempt > 1 && ` ${run.attempt}`}
                  </span>
                </span>
                <Status plain state={run.status} />
                <span className="track">
                  <span className="queued" style={stretch(queued, started)} />
                  {length !== undefined && (
                    <span className={`bar ${lookOf(run.status)[0]}`} style={stretch(started, finished)} />
                  )}
                </span>
                <span className="muted small">{length !== undefined && describeSpan(length)}</span>
              </button>
            </li>
          );
        })}
      </ol>
    </Card>
  );
}

function stretch(from: number, to: number): { left: string; width: string } {
  return { left: `${from * 100}%`, width: `${(to - from) * 100}%` };
}
