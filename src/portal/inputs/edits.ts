import type { Problem, Schemas } from '../../client/index.ts';
import { problemAt } from '../ui/problems.ts';
import { findLoss } from './json-parts.ts';

export type Input = Schemas['BlueprintInputDefinition'];

/** An input of a launch or an update, or a parameter of an action. */
export interface EditableInput {
  input: Input;
  /** What the environment has now, and keeps if nothing is sent. */
  kept?: string;
}

/** What the user has entered, by the input's name. `''` is the empty text, and a list or dict is JSON text. */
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

export function isRequired({ input, kept }: EditableInput): boolean {
  return kept === undefined && !input.has_default_value && input.type !== 'agent';
}

/** What applies unless it is edited. Undefined if there is no such value, or it is a secret. */
export function startingValue({ input, kept }: EditableInput): string | undefined {
  if (input.sensitive) return undefined;
  return kept ?? input.default_value ?? (input.type === 'agent' ? 'default' : undefined);
}

export function emptyValue({ type, style }: Input): string {
  return type === 'dict' ? '{}' : type === 'list' || style === 'multi-select' ? '[]' : '';
}

/** Undefined when there is nothing to send. */
export function changedValue(field: EditableInput, edits: Edits): string | undefined {
  const value = edits.get(field.input.name);
  return value === startingValue(field) ? undefined : value;
}

/** The input, and those whose choices follow from it. What was chosen from the earlier choices no longer counts. */
export function withDependentChoices(fields: EditableInput[], name: string): Set<string> {
  const names = new Set([name]);
  for (const changed of names)
    for (const { input } of fields)
      if (['input-source', 'parameter'].includes(input.type) && input.depends_on?.includes(changed))
        names.add(input.name);
  return names;
}

/** The part of a request that gives the fields' values. One that is as it started is left out, and so stays the author's. */
export function requestInputs(
  fields: EditableInput[],
  edits: Edits,
): { inputs: Record<string, string>; exact_inputs: true } {
  const changed = fields.flatMap((field) => {
    const value = changedValue(field, edits);
    return value === undefined ? [] : [[field.input.name, value] as const];
  });
  return { inputs: Object.fromEntries(changed), exact_inputs: true };
}

/** What the server would accept, but read as something else than the form shows. */
export function findLosses(fields: EditableInput[], edits: Edits): Problem[] {
  return fields.flatMap((field) => {
    const { name, type } = field.input;
    const loss = (type === 'list' || type === 'dict') && findLoss(changedValue(field, edits) ?? '');
    if (!loss) return [];
    const message = field.input.sensitive ? 'It has a name twice, or a number that needs quotes.' : loss;
    return [problemAt(`inputs.${name}`, message)];
  });
}
