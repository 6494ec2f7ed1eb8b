import type { ChangeEvent, ReactNode } from 'react';
import type { ControlProps } from '../ui/field.tsx';
import { SecretBox, TextBox } from '../ui/text-box.tsx';
import { ChoiceSelect } from './choice-select.tsx';
import type { Input } from './edits.ts';
import { FileControl } from './file-control.tsx';
import { RowsControl, SelectionControl } from './list-controls.tsx';
import { AgentControl, CredentialControl } from './name-controls.tsx';
import { SourceControl } from './source-control.tsx';

export interface InputControlProps {
  input: Input;
  /** Undefined while it has none, or has a secret that is not shown. */
  value: string | undefined;
  onChange: (value: string) => void;
  control: ControlProps;
  /** What an empty box stands for. */
  placeholder?: string;
}

export function InputControl(props: InputControlProps): ReactNode {
  const { input, value = '', onChange, control, placeholder } = props;
  const { type, allowed_values: choices } = input;
  const box = {
    ...{ ...control, value, placeholder },
    onChange: ({ target }: ChangeEvent<HTMLTextAreaElement>) => onChange(target.value),
  };

  if (type === 'file') return <FileControl {...props} />;
  if (input.choices) return <SourceControl {...props} />;
  if (input.sensitive) return <SecretBox {...box} label={input.name} />;
  if (type === 'list' || input.style === 'multi-select')
    return choices.length > 0 ? <SelectionControl {...props} /> : <RowsControl {...props} />;
  if (choices.length > 0) return <ChoiceControl {...props} />;
  if (type === 'dict') return <RowsControl {...props} />;
  if (type === 'agent') return <AgentControl {...props} />;
  if (type === 'credentials') return <CredentialControl {...props} />;
  return <TextBox {...box} inputMode={type === 'number' ? 'decimal' : 'text'} />;
}

function ChoiceControl({ input, value, onChange, control }: InputControlProps): ReactNode {
  const choices = [...new Set([...input.allowed_values, ...(value === undefined ? [] : [value])])];
  return (
    <ChoiceSelect {...{ choices, value, onChange, control }} labelOf={(choice) => choice || '(blank)'} />
  );
}
