const MIB = 1024 * 1024;

/** Reading and rendering run on the server's one thread, so all the work that a file can ask for has a bound. */
export const LIMITS = {
  fileBytes: MIB,
  grains: 1000,
  retries: 100,
  nestingLevels: 10,
  nameLength: 255,
  /** Of lists and maps, in YAML and in supplied JSON. */
  depth: 64,
  entriesPerCollection: 10_000,
  yamlTokens: 300_000,
  aliasedValues: 100_000,
  aliasedCharacters: 2 * MIB,
  expressionsPerTemplate: 1000,
  expressionLength: 10_000,
  variablesPerTemplate: 2000,
  expressionsPerFile: 30_000,
  /** Of the names of inputs, counted for each grain or output that reads them all. */
  inputNameCharacters: 4 * MIB,
  /** Of the grains' definitions, with a nested blueprint's counted each time that it is nested. */
  definitionCharacters: 16 * MIB,
  /** For one key of a grain's `spec`, and for all of a blueprint's outputs. */
  renderedCharacters: 8 * MIB,
  /** Of the values that the grains of one operation read and render, counted for each grain. */
  valueCharacters: 48 * MIB,
  /** Each run searches its log for dozens of forms of them. */
  sensitiveInputCharacters: MIB / 4,
  /** No other request is served meanwhile. */
  stepsPerGrain: 500_000,
  stepsInAll: 5_000_000,
  patternMilliseconds: 500,
  patternMillisecondsInAll: 2000,
  /** Errors that are listed, and likewise warnings. */
  problems: 100,
} as const;

export function formatCount(count: number): string {
  return count.toLocaleString('en-US');
}

import { ExactNumber, isCollection } from '../json.ts';

/** Stands for a number, or for the punctuation around an item. */
const ITEM_CHARACTERS = 4;

/** Templates can build a list that holds one value a billion times over, so each is measured once. */
const sizes = new WeakMap<object, number>();

/** About the length of the value's JSON, without making that text. The value must not change afterwards. */
export function sizeOf(value: unknown): number {
  if (typeof value === 'string') return value.length;
  if (value instanceof ExactNumber) return value.text.length;
  if (!isCollection(value)) return 0;
  let size = sizes.get(value);
  if (size !== undefined) return size;
  size = 0;
  if (Array.isArray(value)) for (const item of value) size += ITEM_CHARACTERS + sizeOf(item);
  else for (const [key, item] of Object.entries(value)) size += ITEM_CHARACTERS + key.length + sizeOf(item);
  if (size > 64) sizes.set(value, size);
  return size;
}
