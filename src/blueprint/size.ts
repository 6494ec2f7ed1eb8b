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
