import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { Field } from '../ui/field.tsx';

interface Props {
  tag: Pick<Schemas['TagValue'], 'name' | 'description' | 'possible_values'>;
  /** What an empty field stands for. */
  placeholder: string;
  initial?: string;
  onChange?: (value: string) => void;
}

/** Its form value is named `tags.NAME`. */
export function TagField({ tag, placeholder, initial, onChange }: Props): ReactNode {
  const own = {
    defaultValue: initial,
    onChange: ({ target }: { target: { value: string } }) => onChange?.(target.value),
  };
  return (
    <Field label={tag.name} name={`tags.${tag.name}`} note="Tag" hint={tag.description}>
      {(control) =>
        tag.possible_values?.length ? (
          <select {...control} {...own}>
            <option value="">{placeholder}</option>
            {tag.possible_values.map((value) => (
              <option key={value} value={value}>
                {value}
              </option>
            ))}
          </select>
        ) : (
          <input {...control} {...own} autoComplete="off" placeholder={placeholder} />
        )
      }
    </Field>
  );
}
