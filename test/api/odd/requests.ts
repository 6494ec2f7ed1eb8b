import fc from 'fast-check';
import { mutate, oddText, oddValue, plausible, toJson } from './values.ts';

export interface Sent {
  path: string;
  headers: Record<string, string>;
  body?: string;
}

const BROKEN_BODIES = ['', '{', '{"a":1}}', '\0', 'null', '"text"', '\uFEFF{}', 'a=1', '{"a":"\\u"}'];
const BROKEN_ESCAPES = ['%', '%zz', '%c0%af', '%ff', '%2e%2e', '%2f', '%2500', 'a;b', 'a#b'];
const CONTENT_TYPES = [
  'application/yaml',
  'text/plain; charset=utf-7',
  'multipart/form-data',
  ';',
  'json',
  '',
];

/** A request that one operation might well get, mostly with one thing about it made odd. */
export function requestsFor(url: string, operation, context): fc.Arbitrary<Sent> {
  const declared = (place: string) =>
    (operation.parameters ?? []).filter((parameter) => parameter.in === place);
  const names = [...url.matchAll(/:(\w+)/g)].map(([, name]) => name);
  const query = {
    properties: Object.fromEntries(declared('query').map(({ name, schema }) => [name, schema])),
    required: declared('query').flatMap(({ name, required }) => (required ? [name] : [])),
  };
  const keys = Object.keys(query.properties);
  const bodySchema = operation.requestBody?.content['application/json'].schema;
  const oddities = [
    ...['none', 'stray'],
    ...names.map(() => 'path'),
    ...keys.flatMap(() => ['query', 'query']),
    ...declared('header').map(() => 'header'),
    ...(bodySchema ? ['none', 'label', 'broken', ...Array(16).fill('body')] : []),
  ];

  return fc
    .record({
      params: fc.tuple(...names.map((name) => context.params[name] ?? fc.constant('app'))),
      given: plausible(query, '', context),
      body: bodySchema ? plausible(bodySchema, '', context) : fc.constant(undefined),
      oddity: fc.constantFrom(...oddities),
      choice: fc.nat(),
      text: oddText,
      odd: oddValue,
    })
    .map(({ params, given, body, oddity, choice, text, odd }) => {
      const pick = (from) => from[choice % from.length];
      const escaped = choice % 7 === 0 ? pick(BROKEN_ESCAPES) : escape(text);
      const segments = params.map(escape);
      const pairs = new Map(
        Object.entries(given).flatMap(([key, value]) =>
          value === undefined ? [] : [[key, escape(String(value))]],
        ),
      );
      const headers = { 'content-type': oddity === 'label' ? pick(CONTENT_TYPES) : 'application/json' };
      // An empty segment would name another route.
      if (oddity === 'path') segments[choice % names.length] = escaped || '%20';
      if (oddity === 'query') pairs.set(pick(keys), choice % 5 ? escaped : `1&${pick(keys)}=${escaped}`);
      if (oddity === 'stray') pairs.set(pick(['__proto__', 'name', 'a[b]', escaped]), escaped);
      if (oddity === 'header')
        headers[pick(declared('header')).name] = text.replace(/[^ -~\xa0-\xff]/g, '\xff');
      const json =
        body && toJson(confine(oddity === 'body' ? mutate(body, choice, odd, text) : body, context));
      return {
        path: `${url.replace(/:\w+/g, () => segments.shift())}?${[...pairs].map((pair) => pair.join('=')).join('&')}`,
        headers,
        body: oddity === 'broken' ? pick(BROKEN_BODIES) : json,
      };
    });
}

/** Text in a field that the server connects to only ever extends the test's own address for it, by one segment. */
function confine(value, context, field = '') {
  const own = Object.hasOwn(context.addresses, field) ? context.addresses[field] : undefined;
  if (typeof value === 'string' && own && value !== own) return `${own}/x${value.replace(/[/\\]/g, '')}`;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((inner) => confine(inner, context, field));
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, confine(inner, context, key)]));
}

function escape(text: string) {
  return text.isWellFormed() ? encodeURIComponent(text) : '%ED%A0%80';
}
