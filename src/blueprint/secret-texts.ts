import { unescape } from 'node:querystring';
import { parseJson } from '../json-text.ts';
import { isJsonObject, isNumber, type Json } from '../json.ts';

/** A shorter secret is masked only where it stands as a word, and a shorter part of one stays readable. */
export const LONG_SECRET = 6;

/** Under such a key, a part is a secret of its own even when it is as short as a PIN. */
const PASSWORD_KEY = /(?:pass(?:word|wd|code|phrase)?|pwd|(?:^|[_.-])(?:pin|otp)|[_.-]key|secret|token)$/i;
const SHORTEST_PASSWORD = 4;

/** A password within a URL, or a setting of a connection string, an env file, YAML or INI. */
const PASSWORD_IN_URL = /:\/\/[^\s/:@]{0,256}:([^\s/@]{1,256})@/g;
const PASSWORD_SETTING =
  /(?:passw(?:or)?d|pwd|secret|token|key(?:-data)?)["']?[ \t]{0,8}[=:][ \t]{0,8}(?:"([^"\n]+)"|'([^'\n]+)'|([^\s;&"']+))/gi;

/** The texts by which a sensitive value could be recognised: a text or number itself, or the parts of a list or dict. */
export function secretTexts(data: Json): string[] {
  if (isNumber(data)) return [String(data)];
  if (typeof data === 'string') return data === '' ? [] : [data];
  return secretParts(data);
}

/** The texts within a structured secret that are worth masking. Booleans and short parts, such as `app` or 22, are not. */
export function secretParts(data: Json, key = ''): string[] {
  if (Array.isArray(data)) return data.flatMap((item) => secretParts(item, key));
  if (isJsonObject(data)) return Object.entries(data).flatMap(([name, item]) => secretParts(item, name));
  if (data === null || typeof data === 'boolean') return [];
  const text = String(data);
  const isPassword = text.length >= SHORTEST_PASSWORD && PASSWORD_KEY.test(key) && !isBooleanText(text);
  return isPassword || text.length >= LONG_SECRET ? [text] : [];
}

/** What a tool gets by parsing a secret's text: the parts of JSON, or the passwords among its settings. */
export function partsInText(secret: string): string[] {
  const parsed = parseStructure(secret.trim());
  if (parsed !== undefined) return secretParts(parsed).flatMap((part) => [part, ...partsInText(part)]);
  const inUrls = [...secret.matchAll(PASSWORD_IN_URL)].flatMap(([, password = '']) => [
    password,
    unescape(password),
  ]);
  const settings = [...secret.matchAll(PASSWORD_SETTING)].map(
    ([, double, single, bare = '']) => double ?? single ?? bare,
  );
  return [...secretParts(inUrls, 'password'), ...secretParts(settings)];
}

export function isBooleanText(text: string): boolean {
  return /^(true|false|yes|off)$/i.test(text);
}

function parseStructure(text: string): Json | undefined {
  if (!/^[[{"]/.test(text)) return undefined;
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}
