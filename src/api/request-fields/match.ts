import { distance } from 'fastest-levenshtein';
import { z } from 'zod';
import { ExactNumber, isJsonObject, type Json } from '../../json.ts';
import { Refusal } from '../../problem.ts';

/** The same for `dry_run`, `dryRun` and `--dry-run`. */
export function plainName(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
}

export function wordsOf(name: string): string[] {
  return name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z]+/)
    .filter(Boolean);
}

/** Stricter than a hint's "did you mean", because a match refuses the request: `repository_type` is no slip for `repository_name`. */
export function isMisspelling(written: string, name: string): boolean {
  const [a, b] = [plainName(written), plainName(name)];
  if (a === b || a === `${b}s` || `${a}s` === b) return true;
  if (b.length < 5 || Math.abs(a.length - b.length) > 2) return false;
  const edits = distance(a, b);
  return edits === 1 || (edits === 2 && (b.length >= 10 || lettersOf(a) === lettersOf(b)));
}

function lettersOf(word: string): string {
  return word.split('').sort().join('');
}

/** More than any valid request has. The content of a record does not count. */
const MOST_ENTRIES = 20_000;

export interface UnknownField {
  /** The keys that lead to the object that holds the field. */
  parents: string[];
  name: string;
  value: Json;
  /** The fields that this object does take. */
  known: string[];
}

/** Says whether a field without a value is left out. */
export type IsUnset = (name: string, value: Json, schema?: z.core.$ZodType) => boolean;

/**
 * Prepares a body or a query for its schema. Known fields get the schema's spelling (`repositoryName` becomes
 * `repository_name`), unset fields are dropped, and unknown fields are listed. Records, such as inputs, stay as given.
 */
export function matchFields(
  root: z.core.$ZodType,
  given: Json,
  isUnset: IsUnset,
): { matched: Json; unknown: UnknownField[] } {
  const unknown: UnknownField[] = [];
  let entries = 0;

  function count(more: number): void {
    entries += more;
    if (entries <= MOST_ENTRIES) return;
    const message = `The request has more than ${String(MOST_ENTRIES)} fields and list items.`;
    throw new Refusal('malformed', { code: 'invalid_request', message });
  }

  function match(wrapped: z.core.$ZodType, value: Json, parents: string[]): Json {
    const schema = unwrap(wrapped);
    if (schema instanceof z.ZodArray && Array.isArray(value)) {
      count(value.length);
      return value.map((item, index) => match(schema.element, item, [...parents, String(index)]));
    }
    if (schema instanceof z.ZodUnknown) return value;
    // A field that takes text too gets all the digits.
    if (value instanceof ExactNumber)
      return z.safeParse(schema, value.text).success ? value.text : value.valueOf();
    if (!(schema instanceof z.ZodObject) || !isJsonObject(value)) return value;
    count(Object.keys(value).length);

    const shape = new Map(Object.entries<z.core.$ZodType>(schema.shape));
    const known = [...shape.keys()];
    const spellings = new Map(known.map((name) => [plainName(name), name]));
    const fields = new Map<string, Json>();
    for (const [written, inner] of Object.entries(value)) {
      const name = spellings.get(plainName(written)) ?? written;
      const field = shape.get(name);
      if (isUnset(name, inner, field)) continue;
      if (!field && !schema.def.catchall) unknown.push({ parents, name, value: inner, known });
      const matched = field ? match(field, inner, [...parents, name]) : inner;
      if (fields.has(name) && JSON.stringify(fields.get(name)) !== JSON.stringify(matched))
        throw givenTwice([...parents, name].join('.'));
      fields.set(name, matched);
    }
    return Object.fromEntries(fields);
  }

  return { matched: match(root, given, []), unknown };
}

export function fieldNamesOf(wrapped: z.core.$ZodType): string[] {
  const schema = unwrap(wrapped);
  return schema instanceof z.ZodObject ? Object.keys(schema.shape) : [];
}

/** Gives the schema that describes the value as it is sent. */
function unwrap(schema: z.core.$ZodType): z.core.$ZodType {
  if (
    schema instanceof z.ZodOptional ||
    schema instanceof z.ZodNonOptional ||
    schema instanceof z.ZodNullable ||
    schema instanceof z.ZodDefault
  )
    return unwrap(schema.def.innerType);
  if (schema instanceof z.ZodPipe)
    return unwrap(schema.in instanceof z.ZodTransform ? schema.out : schema.in);
  return schema;
}

function givenTwice(path: string): Refusal {
  return new Refusal('malformed', {
    code: 'invalid_request',
    path,
    message: `"${path}" is given twice, in two spellings and with different values.`,
    hint: 'Keep one.',
  });
}
