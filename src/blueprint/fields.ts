import { z } from 'zod';
import { ExactNumber, isJsonObject, type Json } from '../json.ts';
import type { Problem } from '../problem.ts';
import { isDirectUrl } from './direct-url.ts';
import { checkPath } from './repository-path.ts';

/** One of `inputs` or `env-vars`. Both parts may hold templates. */
export interface Entry {
  name: string;
  value: Json;
}

/** Every field may hold templates. At most one of `branch`, `tag` and `commit` gives a name. */
export interface SourceSpec {
  store?: string;
  path: string;
  branch?: string;
  tag?: string;
  commit?: string;
}

export const REF_TYPES = ['branch', 'tag', 'commit'] as const;

/** What editors are told of a schema that checks its value by hand. */
export const writtenAs = new WeakMap<z.core.$ZodType, z.ZodType>();

/** Passes a value on untouched: the reader gives nothing but JSON, and `z.json()` would drop a `__proto__` key. */
export const jsonSchema = z.custom<Json>((value) => value !== undefined, { error: 'a value is required' });

const exactNumberSchema = z.instanceof(ExactNumber);
writtenAs.set(exactNumberSchema, z.number());

export const textSchema = z
  .union([z.string(), z.number(), z.boolean(), exactNumberSchema], {
    error: 'expected text, not a list or a map',
  })
  .transform(String);

/** A list of one-key maps, or a map. */
export const entriesSchema: z.ZodType<Entry[]> = jsonSchema.optional().transform((value, context) => {
  if (value === undefined || value === null) return [];
  const maps = Array.isArray(value) ? value : [value];
  return maps.flatMap((map, index) => {
    if (map === null) return [];
    if (isJsonObject(map)) return Object.entries(map).map(([name, entry]) => ({ name, value: entry }));
    const hint = 'Write each entry as "- name: value", with a space after the colon.';
    const problem = { code: 'invalid_value', message: 'Expected a name and its value.', hint };
    addProblem(context, problem, Array.isArray(value) ? [index] : []);
    return [];
  });
});

writtenAs.set(entriesSchema, z.union([z.array(z.looseObject({})), z.looseObject({})]));

export const sourceSchema: z.ZodType<SourceSpec> = z
  .strictObject({
    store: textSchema.optional(),
    path: textSchema.default(''),
    branch: textSchema.optional(),
    tag: textSchema.optional(),
    commit: textSchema.optional(),
  })
  .overwrite((source) => (source.store && source.path === '' ? { ...source, path: '.' } : source))
  .superRefine((source, context) => {
    // Of several templates, all but one may render empty.
    const [first, second] = REF_TYPES.filter((type) => source[type] && !/\{[{%]/.test(source[type]));
    if (first && second) {
      const message = `A source has both "${first}" and "${second}".`;
      addProblem(
        context,
        { code: 'conflicting_refs', message, hint: 'Keep one of branch, tag and commit.' },
        [second],
      );
    }
    if (source.path === '') {
      addProblem(context, { code: 'missing_key', message: 'A source needs a "path", or a "store".' }, [
        'path',
      ]);
      return;
    }
    // A template stands for one harmless folder here. What it really gives is checked once it is rendered.
    const known = source.path.replace(/\{[{%].*/s, 'x');
    if (known !== source.path && isDirectUrl(known)) return;
    const problem = checkPath(known, source.path);
    if (problem) addProblem(context, problem, ['path']);
  });

/** For a key whose neglect would change what gets deployed. `what` starts the message: `"backend"`, `Auto-retry`. */
export function unsupported(what: string): z.ZodOptional<z.ZodType<undefined>> {
  return z
    .custom<undefined>((value) => value === undefined, {
      error: `${what} is not supported yet.`,
      params: { code: 'unsupported_feature', hint: 'Remove it if the blueprint is right without it.' },
      abort: false,
    })
    .optional();
}

/** Raises a zod issue that the reader turns back into this problem, at `path` below the value being checked. */
export function addProblem(context: z.RefinementCtx, problem: Problem, path: PropertyKey[] = []): void {
  const { message, code, hint } = problem;
  context.addIssue({ code: 'custom', message, path, params: { code, hint } });
}
