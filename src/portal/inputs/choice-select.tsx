import type { ReactNode } from 'react';
import type { InputControlProps } from './input-control.tsx';

interface ChoiceSelectProps extends Pick<InputControlProps, 'value' | 'onChange' | 'control'> {
  choices: string[];
  labelOf: (choice: string) => ReactNode;
}

/** Options go by position, since the blank may be one of the choices. */
export function ChoiceSelect({ choices, labelOf, value, onChange, control }: ChoiceSelectProps): ReactNode {
  return (
    <select
      {...control}
      value={value === undefined ? '' : choices.indexOf(value)}
      onChange={({ target }) => onChange(choices[Number(target.value)] ?? '')}
    >
      {value === undefined && <option value="">Choose…</option>}
      {choices.map((choice, index) => (
        <option key={choice} value={index}>
          {labelOf(choice)}
        </option>
      ))}
    </select>
  );
}
