import { z } from 'zod';
import { textSchema } from '../fields.ts';
import type { FormSection, Presentation } from '../model.ts';
import { checkInnerPath, normalisePath } from '../repository-path.ts';
import { type Member, toJson } from '../yaml/tree.ts';
import type { Findings } from './findings.ts';
import type { Section } from './section.ts';

const text = textSchema.nullish().transform((value) => value ?? undefined);
const path = textSchema.refine((value) => !checkInnerPath(value)).transform(normalisePath);
const listOf = <T extends z.ZodType>(item: T): z.ZodType<z.output<T>[]> =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

const icon = z.object({ path }).transform((file) => file.path);
const instructions = z.union([
  z.object({ text: textSchema }),
  z.object({ source: z.object({ store: text, path }) }).transform(({ source }) => source),
  z.string().transform((written) => ({ text: written })),
]);

const inputs = listOf(z.object({ name: textSchema, visible: text }));
const section = z.object({ name: textSchema, description: text, default_open: text, inputs });
const category = section.extend({ sections: listOf(section) });
const customization = z.object({
  'launch-form': z.object({ inputs, sections: listOf(section), categories: listOf(category) }).nullish(),
});

/** These keys change only looks, so a mistake in one is a warning. */
export function readPresentation(
  root: Section,
  metadata: Section,
  findings: Findings,
): Presentation | undefined {
  function read<T>(member: Member | undefined, schema: z.ZodType<T>, hint: string): T | undefined {
    const result = member && schema.safeParse(toJson(member.value));
    if (member && result?.error) {
      const message = `"${member.key.text}" cannot be read, and is ignored.`;
      findings.warn(member.key, { code: 'ignored_key', message, hint });
    }
    return result?.data;
  }
  const form = read(
    root.take('customization'),
    customization,
    'Under "launch-form", give lists of "inputs", "sections" or "categories", whose items each have a "name".',
  )?.['launch-form'];
  const presentation = {
    icon: read(metadata.take('icon'), icon, 'Give it the "path" of an image in the repository.'),
    instructions: read(
      root.take('instructions'),
      instructions,
      'Give it "text", or a "source" with the "path" of a Markdown file in the repository.',
    ),
    sections: form
      ? [
          { isOpen: true, inputs: form.inputs },
          ...form.sections.map((each) => sectionOf(each)),
          ...form.categories.flatMap((each) => [
            sectionOf(each),
            ...each.sections.map((inner) => sectionOf(inner, each.name)),
          ]),
        ].filter((each) => each.inputs.length > 0)
      : [],
  };
  return (presentation.icon ?? presentation.instructions ?? form) ? presentation : undefined;
}

function sectionOf(
  { default_open: open = '', ...rest }: z.infer<typeof section>,
  within?: string,
): FormSection {
  const { name, description } = rest;
  return {
    name,
    category: within,
    description,
    isOpen: !/^(false|no|off)$/i.test(open),
    inputs: rest.inputs,
  };
}
