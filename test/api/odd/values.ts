import fc from 'fast-check';

/** Stands for JSON text that no JavaScript value gives. */
const raw = (json: string) => `<<${json}>>`;
export const toJson = (value: unknown) => JSON.stringify(value).replace(/"<<([^"]*)>>"/g, '$1');

const TEXTS = [
  ...[
    '\0',
    'a\0b',
    '\ud800',
    'a\udfffb',
    `${'a'.repeat(199)}😀`,
    `${'a'.repeat(99)}😀`,
    '',
    ' ',
    '\r\n',
    'İß\u202e',
  ],
  ...[
    '__proto__',
    'constructor',
    'toString',
    '..',
    '../x',
    '%',
    '\\',
    "'",
    '"',
    '-x',
    '*',
    '{{ x',
    '{{ .inputs.x }}',
  ],
  ...[
    '-1',
    '1.5',
    '1e999',
    'NaN',
    '2147483648',
    '9'.repeat(19),
    '9'.repeat(400),
    'null',
    'true',
    '{}',
    '[',
    'a:b',
    '=',
  ],
  ...[
    '0000-01-01T00:00:00Z',
    '0000-01-01T00:00:00+23:59',
    '9999-12-31T23:59:59-23:59',
    '2030-02-30T00:00:00Z',
  ],
  ...['P', 'PT0S', 'P9999Y', 'P999999999999Y', `PT${'9'.repeat(30)}S`, 'PT0.0001S', '-PT1H'],
  ...['a'.repeat(999), 'é'.repeat(300), 'a'.repeat(5000)],
];

export const oddText = fc.oneof(
  fc.constantFrom(...TEXTS.slice(0, 4)),
  ...Array(3).fill(fc.constantFrom(...TEXTS)),
);

const nested = (levels: number) => raw('['.repeat(levels) + ']'.repeat(levels));
const oddAtom = fc.constantFrom<unknown>(
  ...[null, true, 0, -1, 0.5, 2 ** 31, 2 ** 53, 1e308, raw('1e999'), raw('-0'), [], {}, [null], [[]]],
  ...[nested(50), nested(20_000), { toString: 1, valueOf: 1 }, JSON.parse('{"__proto__":{"polluted":true}}')],
);

export const oddValue = fc.oneof(
  oddText,
  oddText,
  oddAtom,
  oddText.map((text) => [text, text]),
  fc.tuple(oddText, fc.oneof(oddText, oddAtom)).map((entry) => Object.fromEntries([entry])),
);

/** What a schema of the OpenAPI document allows, with `known` values for the fields that name things. */
export function plausible(schema, name: string, context: { schemas; known }): fc.Arbitrary<unknown> {
  if (schema.$ref) return plausible(context.schemas[schema.$ref.split('/').pop()], name, context);
  const made = fromShape(schema, name, context);
  return schema.properties && schema.examples
    ? fc.oneof(made, made, fc.constantFrom(...schema.examples))
    : made;
}

function fromShape(schema, name: string, context): fc.Arbitrary<unknown> {
  const choices = schema.anyOf ?? schema.oneOf;
  if (schema.type === 'array')
    return fc.array(plausible(schema.items ?? {}, name, context), { minLength: 1, maxLength: 2 });
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if (Object.hasOwn(context.known, name)) return context.known[name];
  if (choices) return plausible(choices[0], name, context);
  if (schema.properties) {
    const fields = Object.entries(schema.properties).map(([field, inner]) => {
      const value = plausible(inner, field, context);
      const isNeeded = schema.required?.includes(field) || field === 'blueprint_name';
      return [field, isNeeded ? value : fc.oneof(value, fc.constant(undefined), fc.constant(undefined))];
    });
    return fc.record(Object.fromEntries(fields));
  }
  if (schema.type === 'object') return fc.constant({ app: 'app' });
  if (schema.type === 'boolean') return fc.boolean();
  if (schema.type === 'integer' || schema.type === 'number') return fc.nat(3);
  return schema.format === 'date-time' ? fc.constant('2999-01-01T00:00:00Z') : fc.constant('app');
}

/** The value with one part of it replaced, or one key added. `choice` picks the place. */
export function mutate(value, choice: number, odd: unknown, key: string) {
  const copy = { root: JSON.parse(JSON.stringify(value)) };
  const places = placesIn(copy);
  const [holder, field] = places[choice % places.length];
  const isMap = holder[field]?.constructor === Object;
  if (isMap && choice % 3 > 0)
    Object.defineProperty(holder[field], key, { value: choice % 2 ? odd : 'app', enumerable: true });
  else holder[field] = odd;
  return copy.root;
}

function placesIn(holder): [object, string][] {
  if (typeof holder !== 'object' || holder === null) return [];
  return Object.keys(holder).flatMap((field) => [[holder, field], ...placesIn(holder[field])]);
}
