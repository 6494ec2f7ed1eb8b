import type { ChangeEvent, ReactNode } from 'react';
import type { ControlProps } from '../ui/field.tsx';
import { ListControl, SelectionControl } from './list-controls.tsx';
import { AgentControl, CredentialControl } from './name-controls.tsx';
import type { Input } from './request.ts';
import { SecretControl } from './secret-control.tsx';
import { TextControl } from './text-control.tsx';

export interface InputControlProps {
  input: Input;
  value: string;
  onChange: (value: string) => void;
  control: ControlProps;
  /** The environment has a value, which stays unless another is given. */
  isKept?: boolean;
}

export function InputControl(props: InputControlProps): ReactNode {
  const { input, value, onChange, control } = props;
  const { type, allowed_values: choices } = input;
  const bound = {
    ...control,
    value,
    onChange: ({ target }: ChangeEvent<{ value: string }>) => onChange(target.value),
  };

  if (input.sensitive) return <SecretControl {...props} />;
  if (type === 'list' || input.style === 'multi-select')
    return choices.length > 0 ? <SelectionControl {...props} /> : <ListControl {...props} />;
  if (choices.length > 0)
    return (
      <select {...bound}>
        {!choices.includes(value) && <option value={value}>{value || 'Choose…'}</option>}
        {choices.map((choice) => (
          <option key={choice} value={choice}>
            {choice}
          </option>
        ))}
      </select>
    );
  if (type === 'agent') return <AgentControl {...props} />;
  if (type === 'credentials') return <CredentialControl {...props} />;
  if (type === 'dict')
    return (
      <textarea {...bound} className="mono" rows={2} spellCheck={false} placeholder='{"key": "value"}' />
    );
  return <TextControl {...props} />;
}
