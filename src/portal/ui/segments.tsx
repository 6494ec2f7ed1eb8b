import type { ReactNode } from 'react';

interface Props<Option> {
  label: string;
  options: Option[];
  value: Option;
  onChange: (option: Option) => void;
}

export function Segments<Option extends string>({
  label,
  options,
  value,
  onChange,
}: Props<Option>): ReactNode {
  return (
    <div className="segments" role="group" aria-label={label}>
      {options.map((option) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {option}
        </button>
      ))}
    </div>
  );
}
