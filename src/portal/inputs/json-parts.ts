import { type Node, type ParseError, parseTree } from 'jsonc-parser';

// `JSON.parse` would round long numbers, reorder keys that are digits, and drop a name that is given twice.

/** The JSON text of each item of a list. */
export function readItems(json: string): string[] {
  const tree = parse(json);
  return tree?.type === 'array' ? (tree.children ?? []).map((node) => textOf(json, node)) : [];
}

/** A row for each item of a list, or each name and value of a dict. Undefined if rows of text cannot show it. */
export function readRows(json: string, isDict: boolean): string[][] | undefined {
  if (json === '') return [];
  const tree = parse(json);
  if (tree?.type !== (isDict ? 'object' : 'array')) return undefined;
  const rows = (tree.children ?? []).map((node) =>
    (isDict ? (node.children ?? []) : [node]).map(({ value }): unknown => value),
  );
  const areTexts = rows.every((row): row is string[] => row.every((cell) => typeof cell === 'string'));
  return areTexts && !rows.some(isBlank) ? rows : undefined;
}

/** Blank rows are left out. */
export function writeRows(rows: string[][], isDict: boolean): string {
  const parts = rows
    .filter((row) => !isBlank(row))
    .map((row) => row.map((cell) => JSON.stringify(cell)).join(':'));
  return isDict ? `{${parts.join(',')}}` : `[${parts.join(',')}]`;
}

/** Says what reading the JSON would change of it. */
export function findLoss(json: string, node = parse(json)): string | undefined {
  if (!node) return undefined;
  const text = textOf(json, node);
  if (node.type === 'number' && /\.\d+0$/.test(text))
    return `The number ${text} would arrive as ${String(node.value)}. Write that, or "${text}" in quotes.`;
  const children = node.children ?? [];
  const names = node.type === 'object' ? children.map((member) => String(member.children?.[0]?.value)) : [];
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice !== undefined) return `The name "${twice}" is given twice.`;
  return children.map((child) => findLoss(json, child)).find(Boolean);
}

function parse(json: string): Node | undefined {
  const errors: ParseError[] = [];
  const tree = parseTree(json, errors, { disallowComments: true });
  return errors.length === 0 ? tree : undefined;
}

function textOf(json: string, { offset, length }: Node): string {
  return json.slice(offset, offset + length);
}

function isBlank(row: string[]): boolean {
  return row.every((cell) => cell === '');
}
