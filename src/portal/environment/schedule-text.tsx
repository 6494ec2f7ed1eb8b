import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { Moment } from '../ui/time.tsx';

export function ScheduleText({ cron, timezone, next_run_at: next }: Schemas['DriftSchedule']): ReactNode {
  return (
    <p className="muted small">
      Schedule: <code className="tag">{cron}</code> in {timezone}.{' '}
      {next ? (
        <>
          Next: <Moment time={next} />
        </>
      ) : (
        'No run is planned.'
      )}
    </p>
  );
}
