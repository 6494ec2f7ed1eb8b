import type { ReactNode } from 'react';
import { changedValue, type EditableInput, type Edits } from '../inputs/edits.ts';
import { InputFields } from '../inputs/input-fields.tsx';
import type { ReferenceChoices } from '../inputs/references.ts';
import { Field } from '../ui/field.tsx';

/** What the user has changed of an environment's settings for one workflow. */
export interface SettingsDraft {
  edits: Edits;
  references?: ReferenceChoices;
  /** One a line. */
  crons?: string;
  isScheduled?: boolean;
}

export const UNCHANGED: SettingsDraft = { edits: new Map() };

interface Props {
  fields: EditableInput[];
  fixedCrons: string[];
  /** The overridable ones, as they are before the draft. */
  crons: string[];
  isScheduled: boolean;
  draft: SettingsDraft;
  /** Sets its inputs apart from others in the same form. */
  pathPrefix?: string;
  onChange: (draft: SettingsDraft) => void;
}

export function SettingsFields({
  fields,
  fixedCrons,
  crons,
  isScheduled,
  draft,
  pathPrefix,
  onChange,
}: Props): ReactNode {
  const isOn = draft.isScheduled ?? isScheduled;
  return (
    <>
      {fields.length > 0 && <p className="muted small">Its triggers run it with these inputs.</p>}
      <InputFields
        {...{ fields, pathPrefix }}
        edits={draft.edits}
        onChange={(edits) => onChange({ ...draft, edits })}
      />
      {fixedCrons.length > 0 && (
        <p className="muted small">
          It always runs at <Crons crons={fixedCrons} /> in UTC.
        </p>
      )}
      {crons.length > 0 && (
        <label className="choice">
          <input
            type="checkbox"
            checked={isOn}
            onChange={({ target }) => onChange({ ...draft, isScheduled: target.checked })}
          />{' '}
          Run on the schedule below
        </label>
      )}
      {crons.length > 0 && (
        <Field
          label="Cron schedules"
          hint="One a line, in UTC: 0 6 * * * is 06:00 each day. Left empty, the workflow's own apply."
        >
          {(control) => (
            <textarea
              {...control}
              className="mono"
              rows={2}
              spellCheck={false}
              disabled={!isOn}
              value={draft.crons ?? crons.join('\n')}
              onChange={({ target }) => onChange({ ...draft, crons: target.value })}
            />
          )}
        </Field>
      )}
    </>
  );
}

export function Crons({ crons }: { crons: string[] }): ReactNode {
  return crons.map((cron, index) => (
    <span key={cron}>
      {index > 0 && ' and '}
      <code className="tag">{cron}</code>
    </span>
  ));
}

/** Only what has changed. An input that is set back to its default is forgotten, so it follows the file again. */
export function requestSettings(
  fields: EditableInput[],
  { edits, crons, isScheduled }: SettingsDraft,
): {
  inputs: Record<string, string | null>;
  exact_inputs: true;
  cron_expression?: string[];
  enabled?: boolean;
} {
  const changed = fields.flatMap((field) => {
    const value = changedValue(field, edits);
    return value === undefined
      ? []
      : [[field.input.name, value === field.input.default_value ? null : value] as const];
  });
  return {
    inputs: Object.fromEntries(changed),
    exact_inputs: true,
    cron_expression: crons?.split('\n').filter((line) => line.trim() !== ''),
    enabled: isScheduled,
  };
}
