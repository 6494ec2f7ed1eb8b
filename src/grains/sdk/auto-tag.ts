import { z } from 'zod';
import { textSchema } from '../../blueprint/fields.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import { isTemplate } from '../../blueprint/template/compile.ts';
import { Refusal } from '../../problem.ts';
import { oneOrList } from './script-spec.ts';

const FLAG = /^(true|false)$/i;

/** A grain's `tags`, for a kind that sets `readsTags`. */
export const tagsSchema = z.strictObject({
  'auto-tag': textSchema
    .refine((text) => FLAG.test(text) || isTemplate(text), 'expected true or false')
    .optional(),
  'disable-tags-for': oneOrList(textSchema).nullish(),
});

export interface AutoTag {
  /** The types of resource that get no tags. */
  except: string[];
}

/** Undefined when the grain turns it off. */
export function prepareAutoTag(
  tags: z.infer<typeof tagsSchema> | undefined,
  render: Renderer,
): AutoTag | undefined {
  const template = tags?.['auto-tag'] ?? 'true';
  const flag = render.text(template).trim().toLowerCase();
  if (render.knows(template) && !FLAG.test(flag)) {
    const message = `"auto-tag" must be true or false, and "${template}" gives something else.`;
    throw new Refusal('invalid', { code: 'invalid_value', message, path: 'tags.auto-tag' });
  }
  const except = (tags?.['disable-tags-for'] ?? []).map((type) => render.text(type).trim());
  return flag === 'false' ? undefined : { except };
}
