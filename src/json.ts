/**
 * The one value type, from a request or a blueprint to a tool and back. It is JSON that also keeps what JavaScript
 * would lose: the digits of a number, the order of keys, and that a key is an integer. `json-text.ts` reads and writes it.
 */
export type Json = string | number | ExactNumber | boolean | null | Json[] | JsonObject;

export interface JsonObject {
  [key: string]: Json;
}

/** A number that a JavaScript number would change, such as `2.0` or an id of 18 digits. */
export class ExactNumber {
  constructor(readonly text: string) {}

  valueOf(): number {
    return Number(this.text);
  }

  toString(): string {
    return this.text;
  }

  /** A writer that does not know this class loses the type, but no digit. */
  toJSON(): string {
    return this.text;
  }
}

/** `text` is a number as JSON writes it. */
export function numberOf(text: string): number | ExactNumber {
  return String(Number(text)) === text ? Number(text) : new ExactNumber(text);
}

export function isNumber(value: unknown): value is number | ExactNumber {
  return typeof value === 'number' || value instanceof ExactNumber;
}

export function isJsonObject(value: unknown): value is JsonObject {
  return isCollection(value) && !Array.isArray(value);
}

export function isCollection(value: unknown): value is Json[] | JsonObject {
  return typeof value === 'object' && value !== null && !(value instanceof ExactNumber);
}

export type MapEntry = readonly [key: string, value: Json, isInteger?: boolean];

export const INTEGER = /^(?:0|-?[1-9]\d*)$/;

const integerKeys = new WeakMap<object, ReadonlySet<string>>();

/** A map with its keys in this order. A plain object would move keys such as `20` and `10` to the front, sorted. */
export function mapOf(entries: readonly MapEntry[]): JsonObject {
  const plain = Object.fromEntries(entries.map(([key, value]) => [key, value]));
  if (!entries.some(([key]) => INTEGER.test(key))) return plain;
  const keys = [...new Set(entries.map(([key]) => key))];
  const map = new Proxy(Object.freeze(plain), { ownKeys: () => keys });
  const integers = entries.flatMap(([key, , isInteger]) => (isInteger ? [key] : []));
  if (integers.length > 0) integerKeys.set(map, new Set(integers));
  return map;
}

export function entriesOf(map: JsonObject): MapEntry[] {
  const integers = integerKeys.get(map);
  return Object.entries(map).map(([key, value]) => [key, value, integers?.has(key)]);
}

/** Of the map itself, and not of those within it. */
export function hasIntegerKeys(map: unknown): map is JsonObject {
  return isJsonObject(map) && integerKeys.has(map);
}

/** The strings and numbers in a value, at any depth. */
export function textsIn(value: Json): string[] {
  if (isCollection(value)) return Object.values(value).flatMap(textsIn);
  return typeof value === 'string' || isNumber(value) ? [String(value)] : [];
}
