import type { ReactNode } from 'react';
import type { Problem } from '../../client/index.ts';
import { Field } from '../ui/field.tsx';
import { ProblemText } from '../ui/notice.tsx';
import { InputControl } from './input-control.tsx';
import { type Input, isRequired } from './request.ts';

interface Props {
  input: Input;
  value: string;
  problem?: Problem;
  /** Whatever its definition says. */
  isOptional?: boolean;
  isKept?: boolean;
  onChange: (value: string) => void;
  /** Given while the value is a change. */
  onUndo?: () => void;
}

export function InputField({
  input,
  value,
  problem,
  isOptional,
  isKept,
  onChange,
  onUndo,
}: Props): ReactNode {
  const mayBeEmpty =
    problem?.code === 'missing_input' && input.type === 'string' && input.allowed_values.length === 0;
  const error = problem && (
    <>
      <ProblemText problem={problem} />
      {mayBeEmpty && (
        <button type="button" className="link" onClick={() => onChange('')}>
          Leave it empty
        </button>
      )}
    </>
  );
  const notes = [
    input.type === 'dict' && 'JSON',
    input.sensitive && 'Secret',
    isRequired(input) && !isOptional && 'Required',
    onUndo && 'Changed',
  ];
  const note = (
    <>
      {notes.filter(Boolean).join(' · ')}{' '}
      {onUndo && (
        <button
          type="button"
          className="link"
          aria-label={`Undo the change to ${input.name}`}
          onClick={onUndo}
        >
          Undo
        </button>
      )}
    </>
  );
  return (
    <Field label={input.name} note={note} hint={input.description} error={error}>
      {(control) => <InputControl {...{ input, value, onChange, control, isKept }} />}
    </Field>
  );
}
