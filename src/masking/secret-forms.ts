import { isBooleanText, LONG_SECRET } from '../blueprint/secret-texts.ts';
import type { Form } from './find-forms.ts';

/** Masking a shorter secret within other text would garble the text, and so give the secret away. */
export const SHORTEST_MASKED = 3;

/** Ansible quotes a variable for the remote shell, for `sh -c` and for ssh, and may print that as JSON. */
const DEEPEST_QUOTING = 4;
/** Once a secret's quoted forms come to this much, they get no further layer. */
const QUOTED_CHARACTERS = 30_000;

type Rewrite = (text: string) => string;

const json: Rewrite = (text) => JSON.stringify(text).slice(1, -1);
const repr: Rewrite = (text) =>
  json(text).replace(/\\(?:u00(..)|(.))/g, (all, code?: string, next?: string) =>
    code ? `\\x${code}` : next === '"' ? next : all,
  );

/** These get applied to each other's results. */
const QUOTINGS: Rewrite[] = [
  json,
  // Python's JSON and Go's.
  (text) => json(text).replace(/[\u007f-\uffff]/g, (c) => `\\u${hex(c, 4)}`),
  (text) => json(text).replace(/[<>&\u2028\u2029]/g, (c) => `\\u${hex(c, 4)}`),
  // Python escapes a single quote only in a string that has both kinds.
  repr,
  (text) => repr(text).replaceAll("'", "\\'"),
  // Python's shlex.quote, and `set -x`.
  (text) => text.replaceAll("'", `'"'"'`),
  (text) => text.replaceAll("'", "'\\''"),
];

/** These get applied to the secret itself, and may then be printed as JSON. */
const SPELLINGS: Rewrite[] = [
  // YAML in single quotes, `printf %q`, `export -p`, HCL and Python's bytes.
  (text) => text.replaceAll("'", "''"),
  (text) => text.replace(/[ !"$&'()*,;<>?[\\\]^`{|}]/g, '\\$&'),
  (text) => text.replace(/["$\\`]/g, '\\$&'),
  (text) => json(text).replace(/([$%])\{/g, '$1$1{'),
  ...[repr, (text: string) => repr(text).replaceAll("'", "\\'")].map(
    (quote) => (text: string) => quote(asBytes(text)).replace(/[\x7f-\xff]/g, (c) => `\\x${hex(c, 2)}`),
  ),
];

/** What URL encoders leave alone, besides letters, digits and `-_.`: RFC 3986, Jinja, JavaScript's two, forms, PHP. */
const URL_SAFE = ['~', '~/', "~!*'()", "~!*'();/?:@&=+$,#", '*', ''];

/** The ways in which tools print a secret. */
export function formsOf(secret: string): Form[] {
  if (secret.trim().length < LONG_SECRET) return wordForms(secret.trim());
  const wholes = [...new Set([secret, secret.trim()])].filter(isLongEnough);
  const lines = secret.split(/\r?\n/).map((line) => line.trim());
  const texts = [...new Set([...wholes, ...lines])].filter(isLongEnough);
  const plain = [...quotedForms(texts), ...texts.flatMap(urlForms), ...wholes.flatMap(brokenEarly)];
  return [
    ...[...new Set(plain)].map((text) => ({ text, kind: 'text' as const })),
    ...[...new Set(wholes.flatMap(base64Forms))].map((text) => ({ text, kind: 'base64' as const })),
  ];
}

function wordForms(secret: string): Form[] {
  if (secret.length < SHORTEST_MASKED || isBooleanText(secret)) return [];
  const base64 = [secret, `${secret}\n`].map((text) => Buffer.from(text).toString('base64'));
  const texts = new Set([...quotedForms([secret]), ...urlForms(secret), ...base64]);
  return [...texts].map((text) => ({ text, kind: 'word' }));
}

/** As Latin-1 each byte is one character, and survives the round trip. */
export function asBytes(text: string): string {
  return Buffer.from(text).toString('latin1');
}

function isLongEnough(text: string): boolean {
  return text.length >= LONG_SECRET;
}

function quotedForms(texts: string[]): string[] {
  const rewriteAll = (from: string[], rewrites: Rewrite[]): string[] => [
    ...new Set([...from, ...from.flatMap((text) => rewrites.map((rewrite) => rewrite(text)))]),
  ];
  const special = texts.filter((text) => /[^\w+/=.-]/.test(text));
  let quoted = rewriteAll(special, QUOTINGS);
  for (let depth = 1; depth < DEEPEST_QUOTING && quoted.join('').length < QUOTED_CHARACTERS; depth++)
    quoted = rewriteAll(quoted, QUOTINGS);
  return [...texts, ...quoted, ...rewriteAll(rewriteAll(special, SPELLINGS), [json])];
}

function urlForms(text: string): string[] {
  const bytes = asBytes(text);
  const encoded = URL_SAFE.map((safe) =>
    bytes.replace(/[^\w.-]/g, (c) => (safe.includes(c) ? c : `%${hex(c, 2).toUpperCase()}`)),
  );
  return [...new Set(encoded)]
    .flatMap((form) => [form, form.replaceAll('%20', '+')])
    .flatMap((form) => [form, form.replace(/%../g, (code) => code.toLowerCase())]);
}

/** The search follows a wrapped line only once it has seen a form's start. */
function brokenEarly(text: string): string[] {
  return [...text.slice(0, LONG_SECRET).matchAll(/ /g)].map(
    ({ index }) => `${text.slice(0, index)}\n${text.slice(index + 1)}`,
  );
}

/** Alone, and at each of three alignments in longer data, without the characters that depend on its neighbours. */
function base64Forms(text: string): string[] {
  const bytes = Buffer.from(text);
  const within = [0, 1, 2].map((before) =>
    Buffer.concat([Buffer.alloc(before), bytes])
      .toString('base64')
      .slice(Math.ceil((before * 4) / 3), Math.floor(((before + bytes.length) * 4) / 3)),
  );
  return [bytes.toString('base64'), ...within].flatMap((form) => [
    form,
    form.replaceAll('+', '-').replaceAll('/', '_'),
  ]);
}

function hex(character: string, digits: number): string {
  return character.charCodeAt(0).toString(16).padStart(digits, '0');
}
