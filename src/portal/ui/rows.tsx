import { Plus, X } from 'lucide-react';
import { type ComponentProps, type ReactNode, useRef } from 'react';
import { flushSync } from 'react-dom';
import { SecretBox, TextBox } from './text-box.tsx';

interface Props {
  label: string;
  /** Such as `['Item']`, or `['Name', 'Value']`. */
  columns: string[];
  /** The column whose texts are hidden. */
  secretColumn?: string;
  rows: string[][];
  onChange: (rows: string[][]) => void;
  'aria-describedby'?: string;
  /** More buttons. */
  children?: ReactNode;
}

/** Edits a list of texts, or of names and values. Enter adds a row. */
export function Rows({ label, columns, secretColumn, rows, onChange, children, ...aria }: Props): ReactNode {
  const group = useRef<HTMLDivElement>(null);
  function change(next: string[][], focusedRow: number): void {
    flushSync(() => onChange(next));
    group.current?.children[focusedRow]?.querySelector<HTMLElement>('textarea, button')?.focus();
  }
  const blank = columns.map(() => '');
  const add = (index: number): void => change(rows.toSpliced(index, 0, blank), index);
  return (
    <div ref={group} className="stack tight" role="group" aria-label={label} {...aria}>
      {rows.map((row, index) => (
        <div key={index} className="with-button">
          {columns.map((column, at) => {
            const name = `${column} ${index + 1}`;
            const box: ComponentProps<typeof TextBox> = {
              'aria-label': name,
              placeholder: columns.length > 1 ? column : 'Left out while it is blank',
              value: row[at],
              onChange: ({ target }) => onChange(rows.with(index, row.with(at, target.value))),
              onEnter: () => add(index + 1),
            };
            return column === secretColumn ? (
              <SecretBox key={column} {...box} label={name.toLowerCase()} />
            ) : (
              <TextBox key={column} {...box} />
            );
          })}
          <button
            type="button"
            className="button icon"
            aria-label={`Remove item ${index + 1}`}
            onClick={() => change(rows.toSpliced(index, 1), index)}
          >
            <X />
          </button>
        </div>
      ))}
      <div className="row tight">
        <button type="button" className="button" onClick={() => add(rows.length)}>
          <Plus /> Add item
        </button>
        {children}
      </div>
    </div>
  );
}
