import type { ReactNode } from 'react';
import type { Problem, Schemas } from '../../client/index.ts';
import { useFormState } from '../ui/form.tsx';
import { isAt } from '../ui/problems.ts';
import {
  changedValue,
  type EditableInput,
  type Edits,
  findLosses,
  isRequired,
  withDependentChoices,
} from './edits.ts';
import { InputField } from './input-field.tsx';

type Section = Schemas['InputForm']['sections'][number];

interface Props {
  fields: EditableInput[];
  /** Without them, the fields make one list. */
  sections?: Section[];
  edits: Edits;
  /** Those that do not come from submitting the `Form` around it. */
  problems?: Problem[];
  /** For a form that has the inputs of several blueprints. */
  pathPrefix?: string;
  onChange: (edits: Edits) => void;
}

export function InputFields({
  fields,
  sections,
  edits,
  problems = [],
  pathPrefix = '',
  onChange,
}: Props): ReactNode {
  const { clear } = useFormState();
  const all = [...findLosses(fields, edits), ...problems];
  function show(field: EditableInput): ReactNode {
    const { name } = field.input;
    const path = `${pathPrefix}inputs.${name}`;
    function change(edit: string | undefined): void {
      const outdated = withDependentChoices(fields, name);
      const others = [...edits].filter(([other]) => !outdated.has(other));
      onChange(new Map(edit === undefined ? others : [...others, [name, edit]]));
      clear(path);
    }
    const problem = all.find((each) => isAt(each, `inputs.${name}`));
    return (
      <InputField
        key={name}
        {...{ field, path, problem }}
        edit={changedValue(field, edits)}
        onChange={change}
      />
    );
  }
  if (!sections) return fields.map(show);

  return sections
    .map(({ name, category, description, open, inputs }) => {
      const own = inputs.flatMap((input) => fields.find((field) => field.input.name === input) ?? []);
      const title = [category, name].filter(Boolean).join(' · ');
      if (!title) return own.map(show);
      return (
        <details key={title} className="form-section" open={open || own.some(isRequired)}>
          <summary>{title}</summary>
          <div className="stack">
            {description && <p className="muted small">{description}</p>}
            {own.map(show)}
          </div>
        </details>
      );
    })
    .flat();
}
