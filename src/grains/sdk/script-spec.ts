import { z } from 'zod';
import { jsonSchema, sourceSchema, textSchema, unsupported, writtenAs } from '../../blueprint/fields.ts';
import { textOf } from '../../blueprint/rendered.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import type { Source } from '../../blueprint/source.ts';

const scriptSchema = z.strictObject({
  source: sourceSchema,
  arguments: textSchema.nullish(),
  outputs: unsupported('"outputs" of a script'),
});

/** One hook under a grain's `scripts`. */
export const hookSchema = oneOrList(scriptSchema);

export type ScriptSpec = z.infer<typeof scriptSchema>;

export interface Script {
  source: Source;
  args: string[];
}

export function prepareScript(spec: ScriptSpec, render: Renderer): Script {
  return { source: render.source(spec.source), args: render.words(spec.arguments ?? '').map(textOf) };
}

/** A union would blur the issues into one, and wrapping a lone item first would shift their paths. */
export function oneOrList<Item>(schema: z.ZodType<Item>): z.ZodType<Item[]> {
  const list = z.array(schema);
  const checked = jsonSchema.transform((value, context) => {
    const either = Array.isArray(value) ? list : schema.transform((item) => [item]);
    const result = either.safeParse(value, { reportInput: true });
    if (result.success) return result.data;
    for (const issue of result.error.issues) context.addIssue({ ...issue });
    return z.NEVER;
  });
  writtenAs.set(checked, z.union([schema, list]));
  return checked;
}
