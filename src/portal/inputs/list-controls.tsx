import { type ReactNode, useState } from 'react';
import { Rows } from '../ui/rows.tsx';
import type { InputControlProps } from './input-control.tsx';
import { readItems, readRows, writeRows } from './json-parts.ts';

/** What is ticked keeps its order and its type. An item that is no longer allowed shows too, so that it can be taken out. */
export function SelectionControl({ input, value = '', onChange, control }: InputControlProps): ReactNode {
  const chosen = readItems(value);
  const allowed = input.allowed_items ?? input.allowed_values.map((choice) => JSON.stringify(choice));
  const choices = new Map([...allowed, ...chosen].map((item) => [labelOf(item), item]));
  return (
    <div
      className="row tight"
      role="group"
      aria-label={input.name}
      aria-describedby={control['aria-describedby']}
    >
      {[...choices].map(([label, item]) => {
        const others = chosen.filter((each) => labelOf(each) !== label);
        return (
          <label key={label} className="choice">
            <input
              type="checkbox"
              checked={others.length < chosen.length}
              onChange={({ target }) =>
                onChange(`[${(target.checked ? [...others, item] : others).join(',')}]`)
              }
            />{' '}
            {label || '(blank)'}
          </label>
        );
      })}
    </div>
  );
}

function labelOf(item: string): string {
  return item.startsWith('"') ? (JSON.parse(item) as string) : item;
}

/** Rows hold text. A list or dict with values of other types is edited as JSON. */
export function RowsControl({ input, value = '', onChange, control }: InputControlProps): ReactNode {
  const isDict = input.type === 'dict';
  const rows = readRows(value, isDict);
  const [wantsJson, setWantsJson] = useState(false);
  // The value lacks the blank rows that are still to be filled in.
  const [typed, setTyped] = useState<string[][]>([]);
  const toggle = (
    <button type="button" className="button borderless" onClick={() => setWantsJson(!wantsJson)}>
      Edit as {wantsJson ? 'rows' : 'JSON'}
    </button>
  );
  if (wantsJson || !rows)
    return (
      <>
        <textarea
          {...control}
          className="mono"
          rows={3}
          spellCheck={false}
          placeholder={isDict ? '{"name": "value"}' : '["a", "b"]'}
          value={value}
          onChange={({ target }) => {
            setWantsJson(true);
            onChange(target.value);
          }}
        />
        {rows && <div>{toggle}</div>}
      </>
    );
  return (
    <Rows
      label={input.name}
      aria-describedby={control['aria-describedby']}
      columns={isDict ? ['Name', 'Value'] : ['Item']}
      rows={writeRows(typed, isDict) === writeRows(rows, isDict) ? typed : rows}
      onChange={(next) => {
        setTyped(next);
        onChange(writeRows(next, isDict));
      }}
    >
      {toggle}
    </Rows>
  );
}
