import { Drop, Output, Tag, type Template } from 'liquidjs';
import { sizeOf } from '../limits.ts';

/** What the parts of a template cost, from measuring each against an empty loop. */
export const STEPS = {
  template: 40,
  output: 10,
  tag: 3,
  filter: 3,
  operator: 2,
  /** Liquid throws and catches an error for it. */
  undefinedValue: 60,
  /** Each run searches its log for every form of it. */
  secret: 400,
  /** For each `%` of a format. */
  datePart: 300,
};

const READ_NOTHING = ['default', 'first', 'last', 'raw', 'size'];
const COPY = ['append', 'prepend', 'concat', 'push', 'pop', 'shift', 'unshift', 'reverse'];
/** At worst these go through their first argument for each part of the value. */
const SEARCH = /^(split|remove|replace)/;
const PICK = [
  'find',
  'find_index',
  'group_by',
  'has',
  'map',
  'reject',
  'sort',
  'sort_natural',
  'sum',
  'where',
];

/** To copy the value, or compare it with another. */
export function stepsToRead(value: unknown): number {
  if (value instanceof Drop) return 0;
  return sizeOf(value) / (typeof value === 'string' ? 128 : 32);
}

export function stepsToSearch(value: unknown, wanted: unknown): number {
  return (sizeOf(value) * sizeOf(wanted)) / 256;
}

export function stepsOfFilter(name: string, value: unknown, args: unknown[]): number {
  if (READ_NOTHING.includes(name)) return STEPS.filter;
  const reading = args.reduce<number>((sum, arg) => sum + stepsToRead(arg), stepsToRead(value));
  if (COPY.includes(name) && Array.isArray(value) !== name.endsWith('pend')) return STEPS.filter + reading;
  const steps = STEPS.filter + 16 * reading;
  if (SEARCH.test(name)) return steps + stepsToSearch(value, args[0]);
  if (PICK.includes(name)) return steps + countItems(value) * (8 + sizeOf(args[0]) / 4);
  if (name.startsWith('date')) return steps + STEPS.datePart * countDateParts(args[0]);
  return steps;
}

/** For one rendering of a tag, an output or plain text, less its children and the values that it reads. */
export function stepsOfNode(node: Template): number {
  if (node instanceof Output) return STEPS.output + node.token.size() / 16;
  if (!(node instanceof Tag)) return 1;
  return STEPS.tag * [node, ...((node as Template).arguments?.() ?? [])].length + node.token.size() / 16;
}

function countItems(value: unknown): number {
  return typeof value === 'object' && value !== null ? Object.keys(value).length : 1;
}

function countDateParts(format: unknown): number {
  return typeof format === 'string' ? format.split('%').length : Math.max(4, sizeOf(format) / 2);
}
