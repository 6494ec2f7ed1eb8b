import { type ReactNode, useState } from 'react';
import { Field } from '../ui/field.tsx';
import { useFormState } from '../ui/form.tsx';
import { Rows } from '../ui/rows.tsx';

interface Props {
  label: string;
  name: string;
  hint?: ReactNode;
}

/** `options` has the words for each value. */
export function SelectField({
  options,
  initial,
  ...field
}: Props & { options: Record<string, string>; initial?: string }): ReactNode {
  return (
    <Field {...field}>
      {(control) => (
        <select {...control} defaultValue={initial}>
          {Object.entries(options).map(([value, words]) => (
            <option key={value} value={value}>
              {words}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function Checkbox({
  name,
  initial,
  children,
}: {
  name: string;
  initial?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <label className="check">
      <input type="checkbox" name={name} defaultChecked={initial} /> {children}
    </label>
  );
}

/** Its form value is for `readRows`. */
export function RowsField({
  columns,
  secretColumn,
  initial,
  ...field
}: Props & { columns: string[]; secretColumn?: string; initial: string[][] }): ReactNode {
  const [rows, setRows] = useState(initial);
  const { clear } = useFormState();
  return (
    <Field {...field}>
      {(control) => (
        <>
          <input
            type="hidden"
            name={field.name}
            value={JSON.stringify(rows.filter((row) => row.some(Boolean)))}
          />
          <Rows
            label={field.label}
            aria-describedby={control['aria-describedby']}
            {...{ columns, secretColumn, rows }}
            onChange={(next) => {
              setRows(next);
              clear(field.name);
            }}
          />
        </>
      )}
    </Field>
  );
}

export function readRows(value = '[]'): string[][] {
  return JSON.parse(value) as string[][];
}

/** For a `RowsField` with one column. */
export function readItems(value: string | undefined): string[] {
  return readRows(value)
    .map(([item = '']) => item.trim())
    .filter(Boolean);
}

/** Its form value is for `readChoices`. */
export function ChoicesField({
  options,
  initial,
  ...field
}: Props & { options: [value: string, words: string][]; initial: string[] }): ReactNode {
  const [chosen, setChosen] = useState(initial);
  return (
    <Field {...field}>
      {({ id }) => (
        <div className="row tight" role="group" aria-labelledby={`${id}-label`}>
          <input type="hidden" name={field.name} value={JSON.stringify(chosen)} />
          {options.map(([value, words]) => (
            <label key={value} className="choice">
              <input
                type="checkbox"
                checked={chosen.includes(value)}
                onChange={({ target }) =>
                  setChosen(target.checked ? [...chosen, value] : chosen.filter((each) => each !== value))
                }
              />
              {words}
            </label>
          ))}
        </div>
      )}
    </Field>
  );
}

export function readChoices<Choice extends string>(value = '[]'): Choice[] {
  return JSON.parse(value) as Choice[];
}
