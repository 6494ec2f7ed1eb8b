import { z } from 'zod';
import { Refusal } from '../../problem.ts';

/** Text that Postgres can store. */
export function text(longest: number): z.ZodString {
  return z
    .string()
    .max(longest)
    .refine(
      (value) => !value.includes('\0') && value.isWellFormed(),
      'must hold no NUL character or broken Unicode',
    );
}

export const name = text(200)
  .trim()
  .min(1, 'must not be empty')
  .refine((value) => !/\p{Cc}/u.test(value), 'must be one line, with no control characters');

/** A name that is also a segment of URLs. */
export const pathName = name.refine(
  (value) => !/[/\\]|^\.\.?$/.test(value),
  'must hold no slash, and be neither "." nor ".."',
);

export const flag = z.union([z.boolean(), z.stringbool()], 'must be true or false');

/** The fields for which "" is a value. For any other it means "not given", as Torque's clients use it. */
export const mayBeEmptied = new WeakSet<z.core.$ZodType>();

export function emptiable<T extends z.ZodType>(schema: T): T {
  mayBeEmptied.add(schema);
  return schema;
}

export const forced = z.object({
  force: flag.optional().describe('Remove it although environments need it.'),
});

export const count = z.coerce.number('must be a whole number').int().min(0).max(2e9);

/** A query parameter that may be repeated. */
export function repeatable<T extends z.ZodType>(item: T): z.ZodType<z.output<T>[]> {
  return z.preprocess((value): unknown[] => (Array.isArray(value) ? value : [value]), z.array(item));
}

/** A time with no zone is UTC. */
export const givenTime = z.iso
  .datetime({
    offset: true,
    local: true,
    error: 'must be an ISO 8601 time with seconds, such as 2030-01-31T18:00:00Z',
  })
  .transform((value) => new Date(/(Z|[+-]\d\d:\d\d)$/.test(value) ? value : `${value}Z`));

export const idempotencyHeaders = z.looseObject({
  'idempotency-key': z
    .string()
    .max(255)
    .transform((key) => (key === '' ? undefined : key))
    .optional()
    .describe('Repeating the request with its key gives the first reply again.'),
});

export const versionHeaders = z.looseObject({
  'if-match': z
    .string()
    .max(255)
    .transform((tag) => (tag === '*' ? undefined : tag.replace(/^"(.*)"$/, '$1')))
    .optional()
    .describe("The record's `version` as it was read. If it has changed since, the edit gets 412."),
});

export const version = z.string().describe('Send it as If-Match, so that an edit overwrites nobody else.');

export const time = z.string().meta({ format: 'date-time' });

export const base64 = z
  .string()
  .refine((value) => /^[\w+/\s-]*(=[=\s]*)?$/.test(value.trimEnd()), 'must be base64')
  .transform((value) => Buffer.from(value, 'base64'));

export const done = z.object({}).meta({ id: 'Done', description: 'Done, or under way.' });

/** Clients write `Active With Error`, `ActiveWithError` or `active_with_error`. */
export function oneOf<const T extends string>(choices: readonly T[]): z.ZodType<T> {
  const plain = (word: string): string => word.toLowerCase().replace(/[\s_]/g, '');
  return z.preprocess(
    (given) => choices.find((choice) => typeof given === 'string' && plain(choice) === plain(given)) ?? given,
    z.enum(choices),
  );
}

/** The value of a field that has several spellings. Taking one of two different values would be a guess. */
export function agreed(field: string, ...spellings: (string | undefined)[]): string | undefined {
  const values = new Set(spellings.filter((value) => value !== undefined));
  if (values.size > 1) throw malformed(field, `"${field}" is given twice, with different values.`);
  return [...values][0];
}

export function malformed(path: string, message: string): Refusal {
  return new Refusal('malformed', { code: 'invalid_request', path, message });
}

export const allowanceFields = z.object({
  allowed_space_names: z.array(name).max(1000).optional(),
  all_spaces_allowed: flag.optional().describe('True unless allowed_space_names lists some.'),
});

export const inheritance = {
  inherited: z.boolean().describe("In a space's list: it is the account's."),
  overridden: z.boolean().describe('It is inherited, and the space has its own of that name.'),
};

export const shownAllowance = { allowed_space_names: z.array(z.string()), all_spaces_allowed: z.boolean() };

/** Undefined when the body says nothing of it. */
export function readAllowance(body: z.infer<typeof allowanceFields>): 'all' | string[] | undefined {
  const { allowed_space_names: names = [], all_spaces_allowed: all = names.length > 0 ? false : undefined } =
    body;
  return all === undefined ? undefined : all ? 'all' : names;
}

const LONGEST_WAIT_SECONDS = 3600;

export function waitSeconds(until: string): z.ZodOptional<z.ZodCoercedNumber> {
  return z.coerce
    .number('must be a number of seconds')
    .min(0)
    .overwrite((seconds) => Math.min(seconds, LONGEST_WAIT_SECONDS))
    .optional()
    .describe(`Hold the reply until ${until}, for at most this many seconds (up to an hour).`);
}

export const exactInputs = flag
  .optional()
  .describe('Among `inputs`, "" is the empty text. Otherwise it stands for the default.');
