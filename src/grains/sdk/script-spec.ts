import { z } from 'zod';
import { jsonSchema, sourceSchema, textSchema, unsupported, writtenAs } from '../../blueprint/fields.ts';
import { textOf } from '../../blueprint/rendered.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import type { Source } from '../../blueprint/source.ts';
import { isTemplate } from '../../blueprint/template/compile.ts';
import { Refusal } from '../../problem.ts';

const scriptSchema = z.strictObject({
  source: sourceSchema,
  arguments: textSchema.nullish(),
  outputs: unsupported('"outputs" of this script'),
});

/** One hook under a grain's `scripts`. */
export const hookSchema = oneOrList(scriptSchema);

const VARIABLE = /^[a-z_]\w*$/i;

const scriptWithOutputsSchema = scriptSchema.extend({
  outputs: oneOrList(
    textSchema.refine(
      (name) => VARIABLE.test(name) || isTemplate(name),
      'it must be the name of a shell variable',
    ),
  ).nullish(),
});

/** A hook whose scripts may have `outputs`. Its kind lists them in `scriptOutputs`. */
export const hookWithOutputsSchema = oneOrList(scriptWithOutputsSchema);

export type ScriptSpec = z.infer<typeof scriptWithOutputsSchema>;

export interface Script {
  source: Source;
  args: string[];
  /** The variables to read when it ends. */
  outputs?: string[];
}

export function prepareScript(spec: ScriptSpec, render: Renderer): Script {
  const outputs = (spec.outputs ?? []).map((template) => {
    const name = render.text(template).trim();
    if (VARIABLE.test(name) || !render.knows(template)) return name;
    const message = `The script's output "${template}" does not give the name of a shell variable.`;
    throw new Refusal('invalid', { code: 'invalid_value', message, path: 'scripts' });
  });
  return {
    source: render.source(spec.source),
    args: render.words(spec.arguments ?? '').map(textOf),
    ...(outputs.length > 0 && { outputs }),
  };
}

/** For a kind's `scriptOutputs`. */
export function outputsByHook(
  hooks?: Partial<Record<string, ScriptSpec[]>> | null,
): Record<string, string[]> {
  return Object.fromEntries(
    Object.entries(hooks ?? {}).map(([hook, scripts = []]) => [
      hook,
      scripts.flatMap(({ outputs }) => outputs ?? []),
    ]),
  );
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
