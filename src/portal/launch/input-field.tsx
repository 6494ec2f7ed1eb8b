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
  onChange: (value: string) => void;
}

export function InputField({ input, value, problem, onChange }: Props): ReactNode {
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
    isRequired(input) && 'Required',
  ];
  return (
    <Field label={input.name} note={notes.filter(Boolean).join(' · ')} hint={input.description} error={error}>
      {(control) => <InputControl {...{ input, value, onChange, control }} />}
    </Field>
  );
}
