import { Decimal } from 'decimal.js';
import { Drop, toValue } from 'liquidjs';
import { stringifyJson } from '../../json-text.ts';
import { ExactNumber, INTEGER, isNumber, numberOf } from '../../json.ts';

export const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

const Precise = Decimal.clone({ precision: 60 });

/** Longer text is read as a JavaScript number, which bounds the work on it. */
const DIGITS = /^[+-]?\d{1,60}(?:\.\d{1,60})?$/;

/** A number that is no integer by its type, such as `2.0`. Compared with text, `1.10` is not `1.1`. */
export class Fraction extends Drop {
  constructor(readonly text: string) {
    super();
  }

  override valueOf(): number {
    return Number(this.text);
  }

  toJSON(): number {
    return this.valueOf();
  }
}

type Operation = (left: Decimal, right: Decimal, areIntegers: boolean) => Decimal;

/** Torque's DotLiquid computes in decimal, and divides two integers to an integer. */
export const ARITHMETIC: Partial<Record<string, Operation>> = {
  plus: (left, right) => left.plus(right),
  minus: (left, right) => left.minus(right),
  times: (left, right) => left.times(right),
  divided_by: (left, right, areIntegers) => (areIntegers ? left.divToInt(right) : left.div(right)),
  modulo: (left, right) => left.mod(right),
};

/** For a long integer, or a list that holds one, in place of the filters that would round it. */
export const FOR_LONG_INTEGERS: Partial<Record<string, (value: unknown, argument: unknown) => unknown>> = {
  abs: (value) => calculate((left) => left.abs(), value, 0),
  round: (value) => value,
  floor: (value) => value,
  ceil: (value) => value,
  at_least: (value, least) => calculate((left, right) => Precise.max(left, right), value, least),
  at_most: (value, most) => calculate((left, right) => Precise.min(left, right), value, most),
  sum: (items) =>
    [items].flat().reduce((total, item) => calculate((left, right) => left.plus(right), total, item), 0),
  sort: (items) => [items].flat().sort(compare),
  uniq: (items) => [...new Map([items].flat().map((item) => [stringifyJson(item), item])).values()],
};

export function holdsLongInteger(value: unknown): boolean {
  return [value].flat().some((item) => item instanceof ExactNumber && INTEGER.test(item.text));
}

export function calculate(
  operation: Operation,
  left: unknown,
  right: unknown,
): number | ExactNumber | Fraction {
  const areIntegers = [left, right].every((side) => isNumber(side) && INTEGER.test(String(side)));
  const result = operation(decimalOf(left), decimalOf(right), areIntegers);
  if (!result.isFinite() || result.e >= Precise.precision) return result.toNumber();
  const isLong = result.isInteger() && !Number.isSafeInteger(result.toNumber());
  return areIntegers || isLong ? numberOf(result.toFixed()) : new Fraction(String(result.toNumber()));
}

/** What is no number counts as 0. */
export function decimalOf(value: unknown): Decimal {
  const text = value instanceof ExactNumber ? value.text : value;
  const isDigits = typeof text === 'string' && DIGITS.test(text.trim());
  return new Precise(isDigits ? text.trim() : Number(toValue(value)) || 0);
}

/** Two texts go by their characters, as they do in Liquid's own `sort`. */
function compare(one: unknown, other: unknown): number {
  if (typeof one === 'string' && typeof other === 'string') return Number(one > other) - Number(one < other);
  return decimalOf(one).comparedTo(decimalOf(other));
}
