import type { Problem, Schemas } from '../../client/index.ts';
import type { Input } from '../launch/request.ts';

/** An input of an update, or a parameter of an action. */
export interface EditableInput {
  input: Input;
  /** What the environment has now, and keeps if nothing is sent. */
  kept?: string;
  /** Only its name is known, so it may well have a default. */
  isUndeclared?: true;
}

/** What the user has typed, by the input's name. */
export type Edits = ReadonlyMap<string, string>;

export function withKeptValues(inputs: Input[], values: Schemas['Value'][]): EditableInput[] {
  return inputs.map((input) => {
    const kept = values.find(({ name }) => name === input.name);
    if (!kept) return { input };
    // The mask never reaches the form, so it cannot be sent back.
    if (kept.sensitive || input.sensitive) return { input: { ...input, sensitive: true }, kept: '' };
    return { input, kept: kept.value };
  });
}

/** What its field shows until it is edited. */
export function startingValue({ input, kept }: EditableInput): string {
  return kept ?? input.default_value ?? '';
}

/** Undefined when there is nothing to send. */
export function changedValue(field: EditableInput, edits: Edits): string | undefined {
  const { input, kept } = field;
  const value = edits.get(input.name);
  // An input that has no value at all may be given the empty text.
  const hasValue = kept !== undefined || input.has_default_value || input.sensitive;
  return hasValue && value === startingValue(field) ? undefined : value;
}

/** Only of the fields that the form shows. */
export function changedInputs(fields: EditableInput[], edits: Edits): Record<string, string> {
  return Object.fromEntries(
    fields.flatMap((field) => {
      const value = changedValue(field, edits);
      return value === undefined ? [] : [[field.input.name, value]];
    }),
  );
}

/** The server takes an empty value to mean the default, and would deploy what the form does not show. */
export function findEmptied(fields: EditableInput[], edits: Edits): Problem[] {
  return fields
    .filter((field) => changedValue(field, edits) === '' && field.input.default_value)
    .map(({ input }) => ({
      name: 'Empty input',
      code: 'empty_input',
      path: `inputs.${input.name}`,
      message: 'It cannot be empty, because an empty value stands for its default.',
      hint: `Its default is ${input.default_value ?? ''}`,
    }));
}

/** For an input that is known only by its name, as in a blueprint that the portal has not read. */
export function undeclaredInput(name: string): EditableInput {
  const input = {
    ...{ name, type: 'string', sensitive: false, description: null },
    ...{ default_value: null, has_default_value: false, allowed_values: [], possible_values: [] },
  };
  return { input, isUndeclared: true };
}
