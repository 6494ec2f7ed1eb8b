import { parse, toSeconds } from 'iso8601-duration';
import { CalendarPlus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Environment } from '../../client/index.ts';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Field } from '../ui/field.tsx';
import { describeDuration, listDurations, Moment, useNow } from '../ui/time.tsx';
import { useEnvironmentRef } from './queries.ts';

export function ExtendButton({ environment }: { environment: Environment }): ReactNode {
  const path = useEnvironmentRef();
  const now = useNow(10_000);
  const { can_extend, default_extend, max_duration, latest_end_time: limit } = environment.extension;
  const from = Math.max(now, Date.parse(environment.details.state.execution.retention.time ?? ''));
  const room = limit ? Date.parse(limit) - from : Infinity;
  const durations =
    can_extend && room >= 60_000 ? listDurations(limit && asDuration(room), default_extend) : [];
  return (
    <DialogButton
      verb="Extend"
      icon={CalendarPlus}
      title="Put off the end"
      isIncomplete={durations.length === 0}
      action={({ duration }, { headers }) =>
        api().PUT('/api/spaces/{space}/environments/{id}/extend', {
          params: { path },
          body: { duration },
          headers,
        })
      }
    >
      {durations.length > 0 ? (
        <ExtensionField {...{ durations, from }} usual={default_extend ?? 'PT1H'} />
      ) : (
        <p>It cannot be extended any further.</p>
      )}
      {max_duration && limit && (
        <p className="muted">
          Its blueprint allows {describeDuration(max_duration)} in all, so it ends by <Moment time={limit} />.
        </p>
      )}
    </DialogButton>
  );
}

function ExtensionField({
  durations,
  usual,
  from,
}: {
  durations: string[];
  usual: string;
  from: number;
}): ReactNode {
  const [wanted, setWanted] = useState(usual);
  const duration = durations.includes(wanted) ? wanted : (durations.at(-1) ?? wanted);
  const end = new Date(from + toSeconds(parse(duration)) * 1000).toISOString();
  return (
    <Field
      label="Extend by"
      name="duration"
      hint={
        <>
          It will end on <Moment time={end} />.
        </>
      }
    >
      {(control) => (
        <select {...control} value={duration} onChange={({ target }) => setWanted(target.value)}>
          {durations.map((each) => (
            <option key={each} value={each}>
              {describeDuration(each)}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

/** In ISO 8601, rounded down to a minute. */
function asDuration(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  return `P${Math.floor(minutes / 1440)}DT${Math.floor(minutes / 60) % 24}H${minutes % 60}M`;
}
