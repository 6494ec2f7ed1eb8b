import { z } from 'zod';
import type { ReferenceDefinition } from '../../blueprint/model.ts';
import { formatSelector } from '../../blueprint/selector.ts';
import type { LoadedPresentation } from '../../catalog/presentation.ts';
import type { InputForm } from '../../environments/planning/forms.ts';
import { inputSchema, presentInput } from './blueprints.ts';
import { exactInputs, flag, name, text } from './fields.ts';
import { presentProblem, problemSchema } from './problems.ts';
import { givenInputs } from './updates.ts';

export const declaredReferences = z.array(
  z.object({ name: z.string(), labels_selector: z.string().nullable() }),
);

export const searchQuery = z.object({
  search_input: z.string().max(1000).optional().describe('A searchable input.'),
  search: text(200).optional().describe('What has been typed to search its choices.'),
});

export const refQuery = z.object({ branch: name, tag: name, commit: name, latest: flag }).partial();

export const updateDraft = z
  .object({ inputs: givenInputs.optional(), exact_inputs: exactInputs })
  .meta({ id: 'UpdateDraft', examples: [{ inputs: {} }] });

export const inputFormSchema = z
  .object({
    commit: z.string().nullable(),
    inputs: z.array(inputSchema),
    env_references: declaredReferences,
    sections: z
      .array(
        z.object({
          name: z.string().optional(),
          category: z.string().optional(),
          description: z.string().optional(),
          open: z.boolean().describe('It starts unfolded.'),
          inputs: z.array(z.string()),
        }),
      )
      .describe("From the blueprint's `customization`. An input that is in none of them is hidden."),
  })
  .meta({ id: 'InputForm' });

export const presentationSchema = z
  .object({
    icon: z.string().nullable().describe('A `data:` URL.'),
    instructions: z
      .object({
        text: z.string().describe('Markdown, as its author wrote it.'),
        images: z
          .record(z.string(), z.string())
          .describe('A `data:` URL for each relative address in the text.'),
      })
      .nullable(),
    warnings: z.array(problemSchema).describe('For developers: why a file is left out.'),
  })
  .meta({ id: 'Presentation' });

export function presentInputForm({
  commit,
  inputs,
  references,
  sections,
}: InputForm): z.infer<typeof inputFormSchema> {
  return {
    commit: commit ?? null,
    inputs: inputs.map(presentInput),
    env_references: presentDeclaredReferences(references),
    sections: sections.map(({ isOpen, ...section }) => ({ ...section, open: isOpen })),
  };
}

export function presentDeclaredReferences(
  references: ReferenceDefinition[] = [],
): z.infer<typeof declaredReferences> {
  return references.map(({ name, selector }) => ({
    name,
    labels_selector: selector ? formatSelector(selector) : null,
  }));
}

/** The warnings may name repositories, which only developers may list. */
export function presentPresentation(
  { icon, instructions, warnings }: LoadedPresentation,
  isDeveloper: boolean,
): z.infer<typeof presentationSchema> {
  return {
    icon: icon ?? null,
    instructions: instructions ?? null,
    warnings: isDeveloper ? warnings.map(presentProblem) : [],
  };
}
