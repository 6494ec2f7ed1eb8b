import { asText, stringifyJson } from '../json-text.ts';
import { isCollection, isJsonObject, isNumber, type Json } from '../json.ts';
import type { InputDefinition } from './model.ts';
import { didYouMean, listNames } from './suggest.ts';
import { DECIMAL, decimalOf } from './template/arithmetic.ts';
import { findJsonFault, parseJsonText } from './text-checks.ts';
import { isUploadId } from './uploads.ts';
import { numberIn } from './yaml/tree.ts';

/** A `fault` ends a sentence about the value, and never quotes it. */
type Coerced = { data: Json } | { fault: string };

/** As JavaScript writes one. With no flag and no anchor, as in `/var/log/`, the slashes belong to a path. */
const WITH_FLAGS = /^\/(\^.*|.*\$|.+(?=\/[gimsu]{1,5}$))\/([gimsu]*)$/s;

/** Makes a default or a supplied value into the input's type. */
export function coerceInput(input: InputDefinition, value: Json): Coerced {
  const asGiven = check(value);
  if ('fault' in asGiven) return asGiven;
  switch (input.type) {
    case 'list': {
      const data = unpack(value);
      return Array.isArray(data) ? check(data) : { fault: 'must be a list, or JSON text such as ["a", "b"]' };
    }
    case 'dict': {
      const data = unpack(value);
      return isJsonObject(data) ? check(data) : { fault: 'must be a dict, or JSON text such as {"a": 1}' };
    }
    case 'number':
      return coerceNumber(input, value);
    case 'boolean':
      return coerceBoolean(asText(value).trim());
    case 'file':
      return typeof value === 'string' && (value === '' || isUploadId(value))
        ? { data: value }
        : { fault: 'must be the id of an upload. The portal and the flag --file upload files for you' };
    case 'string':
    case 'input-source':
    case 'agent':
    case 'parameter':
    case 'credentials':
      if (input.style === 'multi-select') return coerceSelection(value);
      return input.type === 'string' || !isCollection(value)
        ? { data: asText(value) }
        : { fault: 'must be text' };
  }
}

/** The texts that allowed values and a pattern apply to: each item of a list or a selection, else the whole value. */
export function partsOf(input: InputDefinition, data: Json): string[] {
  const items = input.style === 'multi-select' || input.type === 'list' ? unpack(data) : undefined;
  return Array.isArray(items) ? items.map(asText) : [asText(data)];
}

export function isEmptyValue({ style }: InputDefinition, data: Json): boolean {
  if (style === 'multi-select' && data === '[]') return true;
  return data === '' || (isJsonObject(data) && Object.keys(data).length === 0);
}

export function findChoiceFault(
  input: InputDefinition,
  data: Json,
  allowed: readonly string[],
): { fault: string; hint?: string } | undefined {
  if (allowed.length === 0) return undefined;
  const normalise = (text: string): string => {
    if (input.type === 'boolean') return stringifyJson(coerceBoolean(text));
    return input.type === 'number' ? normaliseNumber(text) : text;
  };
  const choices = new Set(allowed.map(normalise));
  const stray = partsOf(input, data).find((part) => !choices.has(normalise(part)));
  if (stray === undefined) return undefined;
  if (input.sensitive) return { fault: 'is not among its allowed values' };
  return { fault: `must be one of ${listNames(allowed)}`, hint: didYouMean(stray, allowed) };
}

/** Unicode mode gives `\p{L}`, but rejects escapes that real patterns use, such as `[\w-\.]`. */
export function compilePattern(pattern: string): RegExp | undefined {
  const [, inSlashes, flags = ''] = WITH_FLAGS.exec(pattern) ?? [];
  const source = inSlashes ?? pattern.replace(/^\(\?i\)/, '');
  const given = pattern.startsWith('(?i)') ? 'i' : flags.replace(/[gu]/g, '');
  for (const mode of ['u', '']) {
    try {
      return new RegExp(source, given + mode);
    } catch {
      continue;
    }
  }
  return undefined;
}

export function escapePattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
}

function unpack(value: Json): Json | undefined {
  return typeof value === 'string' ? parseJsonText(value) : value;
}

function check(data: Json): Coerced {
  const fault = findJsonFault(data);
  return fault === undefined ? { data } : { fault };
}

/** As in YAML, text that a number would lose (`1.10`, `0644`) is kept. */
function coerceNumber({ min, max }: InputDefinition, value: Json): Coerced {
  const text = asText(value).trim();
  if (!DECIMAL.test(text)) return { fault: 'must be a number' };
  if (min !== undefined && decimalOf(text).lessThan(decimalOf(min)))
    return { fault: `must be at least ${min}` };
  if (max !== undefined && decimalOf(text).greaterThan(decimalOf(max)))
    return { fault: `must be at most ${max}` };
  return { data: isNumber(value) ? value : (numberIn(text) ?? text) };
}

function coerceBoolean(text: string): Coerced {
  if (/^(?:true|yes|on)$/i.test(text)) return { data: true };
  return /^(?:false|no|off)$/i.test(text) ? { data: false } : { fault: 'must be true or false' };
}

function normaliseNumber(text: string): string {
  return Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER ? String(Number(text)) : text;
}

function coerceSelection(value: Json): Coerced {
  const items = value === '' ? [] : unpack(value);
  if (!Array.isArray(items) || items.some((item) => item === null || isCollection(item))) {
    return { fault: 'must be a JSON array of strings, such as ["a", "b"]' };
  }
  return { data: JSON.stringify(items.map(asText)) };
}
