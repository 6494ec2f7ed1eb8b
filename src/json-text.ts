import { randomUUID } from 'node:crypto';
import { visit } from 'jsonc-parser';
import {
  entriesOf,
  ExactNumber,
  hasIntegerKeys,
  INTEGER,
  type Json,
  type MapEntry,
  mapOf,
  numberOf,
} from './json.ts';

/** Starts an integer key in the stored form. No other key holds it. */
const INTEGER_MARK = '\0';

/** Finds at least every key of digits, and every number that is not a short integer. */
const MAY_BE_LOSSY = /\d"\s*:|(?:^|[:,[])\s*(?:-0|-?\d{1,15}[.eE]|-?\d{16})/;

/** Stands around a number's text until its quotes are removed. Nobody can guess it. */
const NUMBER_MARK = randomUUID();
const MARKED_NUMBER = new RegExp(`"${NUMBER_MARK}([^"]+)"`, 'g');

/** Throws as `JSON.parse` does. */
export function parseJson(text: string): Json {
  return parse(text, false);
}

export function stringifyJson(value: unknown, indent?: number): string {
  return stringify(value, false, indent);
}

/** The stored form is JSON in which integer keys are marked. */
export function parseStored(text: string): unknown {
  return parse(text, true);
}

export function stringifyStored(value: unknown): string {
  return stringify(value, true);
}

/** The order of keys counts. */
export function isSameJson(one: Json | undefined, other: Json | undefined): boolean {
  return stringifyStored([one]) === stringifyStored([other]);
}

/** A value as it reads inside text: a string as it is, null as nothing, anything else as JSON. */
export function asText(value: Json): string {
  if (value === null) return '';
  return typeof value === 'string' ? value : stringifyJson(value);
}

function parse(text: string, isStored: boolean): Json {
  const plain = JSON.parse(text) as Json;
  if (!MAY_BE_LOSSY.test(text)) return plain;

  // An open map holds its keys and values in turn.
  let open: Json[] = [];
  const outer: Json[][] = [];
  const begin = (): void => {
    outer.push(open);
    open = [];
  };
  const end = (value: Json): void => {
    open = outer.pop() ?? [];
    open.push(value);
  };
  visit(text, {
    onArrayBegin: begin,
    onObjectBegin: begin,
    onObjectProperty: (key) => open.push(key),
    onLiteralValue: (value: Json, offset, length) =>
      open.push(typeof value === 'number' ? numberOf(text.slice(offset, offset + length)) : value),
    onArrayEnd: () => {
      end(open);
    },
    onObjectEnd: () => {
      end(
        mapOf(
          open.flatMap((key, at) => (at % 2 ? [] : [entryOf(key as string, open[at + 1] ?? null, isStored)])),
        ),
      );
    },
  });
  return open[0] ?? null;
}

function entryOf(key: string, value: Json, isStored: boolean): MapEntry {
  const isMarked = isStored && key.startsWith(INTEGER_MARK) && INTEGER.test(key.slice(1));
  return isMarked ? [key.slice(1), value, true] : [key, value];
}

function stringify(value: unknown, isStored: boolean, indent?: number): string {
  function replace(this: Record<string, unknown>, key: string, converted: unknown): unknown {
    const given = this[key];
    if (given instanceof ExactNumber) return NUMBER_MARK + given.text;
    if (!isStored || !hasIntegerKeys(given)) return converted;
    return mapOf(
      entriesOf(given).map(([name, item, isInteger]) => [isInteger ? INTEGER_MARK + name : name, item]),
    );
  }
  return JSON.stringify(value ?? null, replace, indent).replace(MARKED_NUMBER, '$1');
}
