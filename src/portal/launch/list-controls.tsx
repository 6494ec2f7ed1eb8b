import { Plus, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { InputControlProps } from './input-control.tsx';

export function SelectionControl({ input, value, onChange, control }: InputControlProps): ReactNode {
  const chosen = readItems(value).map(String);
  const toggle = (choice: string): void =>
    onChange(
      JSON.stringify(input.allowed_values.filter((item) => chosen.includes(item) !== (item === choice))),
    );
  return (
    <div
      className="row tight"
      role="group"
      aria-label={input.name}
      aria-describedby={control['aria-describedby']}
    >
      {input.allowed_values.map((choice) => (
        <label key={choice} className="choice">
          <input type="checkbox" checked={chosen.includes(choice)} onChange={() => toggle(choice)} /> {choice}
        </label>
      ))}
    </div>
  );
}

/** A row for each text. Items of other types need JSON. */
export function ListControl({ input, value, onChange, control }: InputControlProps): ReactNode {
  const [asJson, setAsJson] = useState(() => readItems(value).some((item) => typeof item !== 'string'));
  const [added, setAdded] = useState(false);
  if (asJson)
    return (
      <textarea
        {...control}
        className="mono"
        rows={2}
        spellCheck={false}
        value={value}
        onChange={({ target }) => onChange(target.value)}
      />
    );

  const items = readItems(value).map(String);
  const set = (next: string[]): void => onChange(JSON.stringify(next));
  return (
    <div
      className="stack tight"
      role="group"
      aria-label={input.name}
      aria-describedby={control['aria-describedby']}
    >
      {items.map((item, index) => (
        <div key={index} className="with-button">
          <input
            aria-label={`Item ${index + 1}`}
            autoFocus={added}
            value={item}
            onChange={({ target }) => set(items.with(index, target.value))}
          />
          <button
            type="button"
            className="button icon"
            aria-label={`Remove item ${index + 1}`}
            onClick={() => set(items.toSpliced(index, 1))}
          >
            <X />
          </button>
        </div>
      ))}
      <div className="row tight">
        <button
          type="button"
          className="button"
          onClick={() => {
            setAdded(true);
            set([...items, '']);
          }}
        >
          <Plus /> Add item
        </button>
        <button type="button" className="button borderless" onClick={() => setAsJson(true)}>
          Edit as JSON
        </button>
      </div>
    </div>
  );
}

function readItems(text: string): unknown[] {
  try {
    return [JSON.parse(text)].flat();
  } catch {
    return text === '' ? [] : [text];
  }
}
