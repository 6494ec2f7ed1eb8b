import type { ReactNode } from 'react';
import type { Problem } from '../../client/index.ts';
import { InputField } from '../launch/input-field.tsx';
import { changedValue, type EditableInput, type Edits, findEmptied, startingValue } from './input-edits.ts';

interface Props {
  fields: EditableInput[];
  edits: Edits;
  /** The server's. Each shows at the field that it is about. */
  problems: Problem[];
  onChange: (edits: Edits) => void;
}

export function InputFields({ fields, edits, problems, onChange }: Props): ReactNode {
  const all = [...findEmptied(fields, edits), ...problems];
  return fields.map((field) => {
    const { name } = field.input;
    const undo = (): void => onChange(new Map([...edits].filter(([other]) => other !== name)));
    return (
      <InputField
        key={name}
        input={field.input}
        isOptional={field.kept !== undefined || field.isUndeclared}
        isKept={field.kept !== undefined}
        value={edits.get(name) ?? startingValue(field)}
        problem={all.find(({ path }) => path === `inputs.${name}`)}
        onChange={(value) => onChange(new Map(edits).set(name, value))}
        onUndo={changedValue(field, edits) === undefined ? undefined : undo}
      />
    );
  });
}
