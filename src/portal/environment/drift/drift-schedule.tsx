import { useQuery } from '@tanstack/react-query';
import { CalendarClock } from 'lucide-react';
import type { ReactNode } from 'react';
import { unwrap } from '../../../client/index.ts';
import { api } from '../../session/session.ts';
import { DialogButton } from '../../ui/dialog-button.tsx';
import { TextField } from '../../ui/field.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { keyOf, useEnvironmentRef } from '../queries.ts';
import { ScheduleText } from '../schedule-text.tsx';

const ROUTE = '/api/spaces/{space}/environments/{id}/drift_schedule';

export function DriftSchedule({ mayChange }: { mayChange: boolean }): ReactNode {
  const params = { path: useEnvironmentRef() };
  const query = useQuery({
    queryKey: [...keyOf(params.path), 'drift schedule'],
    queryFn: () => unwrap(api().GET(ROUTE, { params })),
  });
  return (
    <Loaded query={query}>
      {(schedule) => (
        <div className="run-bar row spread">
          {schedule.cron === null ? (
            <p className="muted small">It is not checked on a schedule.</p>
          ) : (
            <ScheduleText {...schedule} />
          )}
          {mayChange && (
            <DialogButton
              label="Schedule"
              verb="Save"
              icon={CalendarClock}
              look="borderless"
              title="Check for drift on a schedule"
              action={({ cron = '', timezone = '' }) =>
                api().PUT(ROUTE, { params, body: { cron: cron.trim() || null, timezone: timezone.trim() } })
              }
            >
              <TextField
                label="Cron schedule"
                name="cron"
                className="mono"
                defaultValue={schedule.cron ?? ''}
                hint="Minute, hour, day of month, month and day of week: 0 6 * * * is 06:00 each day. Empty turns it off."
              />
              <TextField
                label="Time zone"
                name="timezone"
                required
                defaultValue={schedule.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone}
                hint="Such as Europe/Berlin or UTC."
              />
            </DialogButton>
          )}
        </div>
      )}
    </Loaded>
  );
}
