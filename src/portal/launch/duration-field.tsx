import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { Field } from '../ui/field.tsx';
import { describeDuration, listDurations } from '../ui/time.tsx';

interface Props {
  policies: Schemas['Policies'];
  value: string;
  onChange: (duration: string) => void;
}

export function DurationField({ policies, value, onChange }: Props): ReactNode {
  const { always_on, max_duration, default_duration } = policies;
  const limit = max_duration && `At most ${describeDuration(max_duration)}`;
  return (
    <Field label="Duration" path="duration" note={always_on ? 'Always on' : (limit ?? undefined)}>
      {(control) => (
        <select
          {...control}
          value={value}
          disabled={always_on}
          onChange={({ target }) => onChange(target.value)}
        >
          {(value === '' || (!max_duration && !default_duration)) && (
            <option value="">Until it is ended</option>
          )}
          {[...new Set([...listDurations(max_duration, default_duration), value])]
            .filter(Boolean)
            .map((duration) => (
              <option key={duration} value={duration}>
                {describeDuration(duration)}
              </option>
            ))}
        </select>
      )}
    </Field>
  );
}
