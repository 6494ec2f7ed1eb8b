import { Refusal } from '../problem.ts';
import { rendererOfInputs } from './inputs.ts';
import type { FormSection, InputDefinition } from './model.ts';
import type { Values } from './scope.ts';

export interface ShownSection extends Omit<FormSection, 'inputs'> {
  inputs: string[];
}

/**
 * The inputs that a form shows for these values, each once. Those that no section names come last. A required input is
 * never hidden, because nothing could be launched without it.
 */
export function layOutForm(
  sections: FormSection[],
  definitions: InputDefinition[],
  values: Values,
): ShownSection[] {
  const blank = { data: '', supplied: true, sensitive: false };
  const render = rendererOfInputs({
    ...Object.fromEntries(definitions.map(({ name }) => [name, blank])),
    ...values,
  });
  function holds(condition: string): boolean {
    try {
      return !/^(false|no|off|)$/i.test(render.text(condition).trim());
    } catch (error) {
      if (error instanceof Refusal) return true;
      throw error;
    }
  }
  const unplaced = new Map(definitions.map((input) => [input.name, input]));
  const placed = sections.map((section) => ({
    ...section,
    inputs: section.inputs.flatMap(({ name, visible }) => {
      const input = unplaced.get(name);
      if (!input) return [];
      unplaced.delete(name);
      const isRequired = input.default === undefined && input.type !== 'agent';
      return isRequired || visible === undefined || holds(visible) ? [name] : [];
    }),
  }));
  return [...placed, { isOpen: true, inputs: [...unplaced.keys()] }].filter(
    ({ inputs }) => inputs.length > 0,
  );
}
