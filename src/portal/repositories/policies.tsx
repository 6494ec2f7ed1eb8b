import { parse, toSeconds } from 'iso8601-duration';
import { type ReactNode, useState } from 'react';
import type { Schemas } from '../../client/index.ts';
import { type Edit, EditButton } from '../records/edit-button.tsx';
import { Checkbox } from '../records/fields.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { Field, TextField } from '../ui/field.tsx';
import { describeDuration } from '../ui/time.tsx';

type Policies = Schemas['Policies'];

const UNITS = [
  { words: 'days', seconds: 86_400, pattern: 'P#D' },
  { words: 'hours', seconds: 3600, pattern: 'PT#H' },
  { words: 'minutes', seconds: 60, pattern: 'PT#M' },
  { words: 'seconds', seconds: 1, pattern: 'PT#S' },
] as const;

export function describePolicies(policies: Policies): string {
  const {
    always_on,
    max_duration,
    default_duration,
    default_extend,
    max_active_environments: most,
  } = policies;
  const parts = [
    always_on && 'Always on',
    default_duration && `${describeDuration(default_duration)} by default`,
    max_duration && `${describeDuration(max_duration)} at most`,
    default_extend && `Extends by ${describeDuration(default_extend)}`,
    most !== undefined && `Up to ${most} at once`,
    policies.forbid_self_approval && 'No self-approval',
  ];
  return parts.filter(Boolean).join(' · ') || 'None';
}

export function EditPolicies({ blueprint }: { blueprint: Schemas['Blueprint'] }): ReactNode {
  const path = { space: useAccess().space, repository: blueprint.repository_name, name: blueprint.name };
  // The route replaces all of them, and the version guards those that were not edited.
  function save({ opened, values, headers }: Edit<Policies>): Promise<unknown> {
    const { always_on, forbid_self_approval, max_active_environments: most, ...durations } = values;
    const body = {
      ...durations,
      always_on: always_on === 'on',
      forbid_self_approval: forbid_self_approval === 'on',
      allow_scheduling: opened.allow_scheduling,
      max_active_environments: most ? Number(most) : undefined,
    };
    return api().PUT('/api/spaces/{space}/repositories/{repository}/blueprints/{name}/policies', {
      params: { path },
      headers,
      body,
    });
  }
  return (
    <EditButton
      item={blueprint.policies}
      label="Policies"
      title={`Policies of ${blueprint.name}`}
      save={save}
    >
      {(opened) => (
        <>
          <p className="muted">Leave a field empty to have no such policy.</p>
          <DurationField label="Default duration" name="default_duration" initial={opened.default_duration} />
          <DurationField label="Longest duration" name="max_duration" initial={opened.max_duration} />
          <DurationField label="Default extension" name="default_extend" initial={opened.default_extend} />
          <TextField
            label="Most environments at once"
            name="max_active_environments"
            type="number"
            min={0}
            defaultValue={opened.max_active_environments}
          />
          <Checkbox name="always_on" initial={opened.always_on}>
            Always on: its environments have no scheduled end
          </Checkbox>
          <Checkbox name="forbid_self_approval" initial={opened.forbid_self_approval}>
            Nobody approves a grain, a plan or an update that they asked for
          </Checkbox>
        </>
      )}
    </EditButton>
  );
}

/** Its form value is an ISO 8601 duration, which keeps its spelling until it is edited. */
function DurationField({
  label,
  name,
  initial,
}: {
  label: string;
  name: string;
  initial: string | null;
}): ReactNode {
  const [{ amount, pattern, duration }, setState] = useState<
    Record<'amount' | 'pattern' | 'duration', string>
  >(() => {
    if (!initial) return { amount: '', pattern: 'PT#H', duration: '' };
    const length = toSeconds(parse(initial));
    const unit = UNITS.find(({ seconds }) => length % seconds === 0) ?? UNITS[3];
    return { amount: String(length / unit.seconds), pattern: unit.pattern, duration: initial };
  });
  const change = (amount: string, pattern: string): void =>
    setState({ amount, pattern, duration: amount && pattern.replace('#', String(Number(amount))) });
  return (
    <Field label={label} path={name}>
      {(control) => (
        <div className="with-button">
          <input type="hidden" name={name} value={duration} />
          <input
            {...control}
            type="number"
            min={1}
            value={amount}
            onChange={({ target }) => change(target.value, pattern)}
          />
          <select
            aria-label={`Unit of the ${label.toLowerCase()}`}
            value={pattern}
            onChange={({ target }) => change(amount, target.value)}
          >
            {UNITS.map((unit) => (
              <option key={unit.words} value={unit.pattern}>
                {unit.words}
              </option>
            ))}
          </select>
        </div>
      )}
    </Field>
  );
}
