import { randomUUID } from 'node:crypto';
import { isJsonObject, type Json } from '../../json.ts';
import { invalidManifest, type ParsedDocument, parseDocuments, resolvePlain } from '../cluster/parse.ts';

/** Maps whose keys and values are all text, so a variable may name one of their keys. */
const TEXT_MAPS = /^(data|stringData|binaryData|labels|annotations|matchLabels|nodeSelector|selector)$/;
/** Where Kubernetes takes nothing but text. */
const TEXT_PATHS = /(^|\/)(name|namespace|image|args|command|env\/value|httpHeaders\/value|key|\w+Name)$/;
const MOST_CHARACTERS = 32 * 2 ** 20;

/**
 * Parses manifests, and replaces `$name` and `${name}` for the given names. A marker stands for each while the text is
 * parsed, so no value is ever read as YAML.
 */
export function* substitute(
  text: string,
  path: string,
  variables: Record<string, string>,
): Generator<ParsedDocument> {
  const values = new Map(Object.entries(variables));
  const names = [...values.keys()];
  const prefix = `v${randomUUID().replaceAll('-', '')}`;
  const marker = new RegExp(`${prefix}(\\d+)[xy]`, 'g');
  const whole = (end: string): RegExp => new RegExp(`^${prefix}\\d+${end}$`);
  const [alone, unquoted] = [whole('x'), whole('y')];
  const marked = text.replace(
    /\$(?:([a-z_]\w*)|\{([\w.-]+)\})/gi,
    (written, bare?: string, braced?: string) => {
      const name = bare ?? braced ?? '';
      return values.has(name) ? `${prefix}${String(names.indexOf(name))}x` : written;
    },
  );
  const readPlain = (plain: string): Json =>
    alone.test(plain) ? plain.replace(/x$/, 'y') : resolvePlain(plain);
  let characters = 0;

  for (const { data, line } of parseDocuments(marked, path, readPlain)) {
    const fillText = (each: string): string =>
      each.replace(marker, (_, index: string) => {
        const value = values.get(names[Number(index)] ?? '') ?? '';
        if ((characters += value.length) <= MOST_CHARACTERS) return value;
        throw invalidManifest(path, line, 'is over the limit of 32 MiB once its variables are replaced');
      });

    const fillKey = (key: string, keys: string[], taken: Set<string>): string => {
      if (!key.includes(prefix)) return key;
      const filled = fillText(key);
      const place = `"${keys.join('.')}"`;
      if (!TEXT_MAPS.test(keys.at(-1) ?? ''))
        throw invalidManifest(
          path,
          line,
          `has a variable as the name of a field in ${place}`,
          'Write the name out.',
        );
      if (taken.has(filled))
        throw invalidManifest(path, line, `gets a key of ${place} twice through a variable`);
      taken.add(filled);
      return filled;
    };

    const fill = (value: Json, keys: string[]): Json => {
      if (Array.isArray(value)) return value.map((item) => fill(item, keys));
      if (isJsonObject(value)) {
        const taken = new Set(Object.keys(value));
        return Object.fromEntries(
          Object.entries(value).map(([key, item]) => [fillKey(key, keys, taken), fill(item, [...keys, key])]),
        );
      }
      if (typeof value !== 'string' || !value.includes(prefix)) return value;
      if (/^(items\/)?kind$/.test(keys.join('/')))
        throw invalidManifest(path, line, 'has a variable as its "kind"', 'Write the kind out.');
      const isText = TEXT_MAPS.test(keys.at(-2) ?? '') || TEXT_PATHS.test(keys.join('/'));
      return unquoted.test(value) && !isText ? asNumberOrBoolean(fillText(value)) : fillText(value);
    };
    yield { data: fill(data, []), line };
  }
}

/** Only text that reads back the same, so `007` and `1.10` stay as they are. */
function asNumberOrBoolean(text: string): Json {
  if (text === 'true' || text === 'false') return text === 'true';
  return Number.isFinite(Number(text)) && String(Number(text)) === text ? Number(text) : text;
}
