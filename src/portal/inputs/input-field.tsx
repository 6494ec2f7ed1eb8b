import type { ReactNode } from 'react';
import type { Problem } from '../../client/index.ts';
import { Field } from '../ui/field.tsx';
import { type EditableInput, emptyValue, isRequired, startingValue } from './edits.ts';
import { InputControl } from './input-control.tsx';

interface Props {
  field: EditableInput;
  /** Undefined while nothing would be sent. */
  edit: string | undefined;
  path: string;
  problem?: Problem;
  onChange: (edit: string | undefined) => void;
}

export function InputField({ field, edit, path, problem, onChange }: Props): ReactNode {
  const { input, kept } = field;
  const start = startingValue(field);
  const empty = emptyValue(input);
  const hasChoices = input.allowed_values.length > 0 && empty === '';
  // With nothing to start from, an emptied control means "not given". The empty value then takes a button.
  const isEmptyNothing = start === undefined && !hasChoices;
  const mayBeEmpty = (input.type === 'string' || empty !== '') && !(input.sensitive && isRequired(field));
  const hiddenValue = kept === undefined ? 'The default, which is hidden' : 'Unchanged';
  const placeholder = edit === '' ? 'Empty' : input.sensitive && !isRequired(field) ? hiddenValue : undefined;

  const notes = [
    input.sensitive && empty !== '' && 'JSON',
    input.sensitive && 'Secret',
    isRequired(field) && edit !== empty && 'Required',
    edit !== undefined && (isRequired(field) ? edit === empty && 'Empty' : 'Changed'),
  ];
  const note = (
    <>
      {notes.filter(Boolean).join(' · ')}{' '}
      {edit === undefined && isEmptyNothing && mayBeEmpty && (
        <button
          type="button"
          className="link"
          aria-label={`Send empty: ${input.name}`}
          onClick={() => onChange(empty)}
        >
          Send empty
        </button>
      )}
      {edit !== undefined && (!isRequired(field) || edit === empty) && (
        <button
          type="button"
          className="link"
          aria-label={`Undo the change to ${input.name}`}
          onClick={() => onChange(undefined)}
        >
          Undo
        </button>
      )}
    </>
  );
  return (
    <Field label={input.name} path={path} note={note} hint={input.description} problem={problem}>
      {(control) => (
        <InputControl
          {...{ input, control, placeholder }}
          value={edit ?? start}
          onChange={(value) =>
            onChange(isEmptyNothing && (value === '' || value === empty) ? undefined : value)
          }
        />
      )}
    </Field>
  );
}
