import { defaultOperators, Drop, toValue, toValueSync, type Context, type Operators } from 'liquidjs';
import { ExactNumber, isCollection, isJsonObject, isNumber } from '../../json.ts';
import { DECIMAL, decimalOf, Fraction } from './arithmetic.ts';

type Comparison = (left: unknown, right: unknown, context: Context) => boolean;

/** Torque's DotLiquid converts one side to the type of the other, which matters because untyped inputs are text. */
export const COMPARISONS: Record<string, Comparison> = {
  '==': equals,
  '!=': (left, right, context) => !equals(left, right, context),
  '<>': (left, right, context) => !equals(left, right, context),
  '<': (left, right) => order(left, right) < 0,
  '>': (left, right) => order(left, right) > 0,
  '<=': (left, right) => order(left, right) <= 0,
  '>=': (left, right) => order(left, right) >= 0,
  // In DotLiquid too, a list of texts contains no number.
  contains: (left, right, context) =>
    Array.isArray(left) && isNumber(toValue(right))
      ? left.some((item) => isNumber(item) && order(item, right) === 0)
      : toValue(right) !== null && compareStrictly('contains', left, right, context),
  startsWith: (left, right, context) =>
    Array.isArray(left)
      ? equals(left[0], right, context)
      : isText(left) && isText(right) && left.startsWith(right),
  endsWith: (left, right, context) =>
    Array.isArray(left)
      ? equals(left.at(-1), right, context)
      : isText(left) && isText(right) && left.endsWith(right),
  hasKey: (left, right) =>
    isJsonObject(left) && (isText(right) || typeof right === 'number') && Object.hasOwn(left, right),
  hasValue: (left, right) => isJsonObject(left) && Object.values<unknown>(left).includes(toValue(right)),
};

/** LiquidJS's own comparison, which converts nothing. */
export function compareStrictly(operator: string, left: unknown, right: unknown, context: Context): boolean {
  const compare = (defaultOperators as Partial<Operators>)[operator] as Comparison | undefined;
  if (!compare) throw new Error(`"${operator}" is no operator in this environment`);
  return toValueSync(compare(rounded(left), rounded(right), context));
}

function rounded(value: unknown): unknown {
  return value instanceof ExactNumber ? value.valueOf() : value;
}

function equals(left: unknown, right: unknown, context: Context): boolean {
  if (isText(left) && right instanceof ExactNumber) return left === right.text;
  if (isExact(left, right)) return order(left, right) === 0;
  if (isText(left) && right instanceof Fraction) return left === right.text;
  const [one, other] = [left, right].map((side): unknown =>
    side instanceof Fraction ? side.valueOf() : side,
  );
  if (one instanceof Drop || other instanceof Drop) return compareStrictly('==', one, other, context);
  if (isCollection(one) && isCollection(other)) return haveEqualItems(one, other, context);
  if (isText(one) && typeof other === 'boolean') return toBoolean(one) === other;
  if (isText(one) && typeof other === 'number') return one === String(other);
  if (typeof one === 'boolean') return one === toBoolean(other);
  if (typeof one === 'number') return one === toNumber(other);
  return (one ?? null) === (other ?? null);
}

function haveEqualItems(left: object, right: object, context: Context): boolean {
  const entries = Object.entries(left);
  return (
    Array.isArray(left) === Array.isArray(right) &&
    entries.length === Object.keys(right).length &&
    entries.every(
      ([key, item]) => Object.hasOwn(right, key) && equals(item, Reflect.get(right, key), context),
    )
  );
}

/** NaN when the two have no order. Text and a number are compared as numbers, where DotLiquid puts "10" below 9. */
function order(left: unknown, right: unknown): number {
  if (isText(left) && isText(right)) return left < right ? -1 : Number(left > right);
  const difference = toNumber(toValue(left)) - toNumber(toValue(right));
  return difference === 0 && isExact(left, right) ? decimalOf(left).comparedTo(decimalOf(right)) : difference;
}

function isExact(left: unknown, right: unknown): boolean {
  return left instanceof ExactNumber || right instanceof ExactNumber;
}

function toNumber(value: unknown): number {
  if (isText(value)) return DECIMAL.test(value.trim()) ? Number(value) : NaN;
  return isNumber(value) || typeof value === 'boolean' ? Number(value) : NaN;
}

function toBoolean(value: unknown): unknown {
  if (typeof value === 'number') return value !== 0;
  const word = isText(value) ? value.trim().toLowerCase() : undefined;
  return word === 'true' || word === 'false' ? word === 'true' : value;
}

function isText(value: unknown): value is string {
  return typeof value === 'string';
}
