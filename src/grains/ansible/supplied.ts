import type { Piece, Rendered } from '../../blueprint/rendered.ts';
import { entriesOf, isJsonObject } from '../../json.ts';
import { Refusal } from '../../problem.ts';
import { hasJinja } from './jinja.ts';

export type SuppliedPiece = Extract<Piece, { origin: 'supplied' }>;
export type RenderedMap = Extract<Rendered, { type: 'map' }>;

export function isSuppliedPiece(piece: Piece): piece is SuppliedPiece {
  return piece.origin === 'supplied';
}

/** Opens one level of `data`, so that one set of rules serves a whole supplied dict and a map written in YAML. */
export function unfold(node: Rendered): Rendered {
  if (node.type !== 'data') return node;
  const { data, supplied } = node;
  const piecesOf = (text: string): Piece[] => [
    supplied
      ? { origin: 'supplied', text, expression: 'a supplied value', raw: false }
      : { origin: 'author', text },
  ];
  if (typeof data === 'string') return { type: 'text', pieces: piecesOf(data) };
  if (Array.isArray(data)) return { type: 'list', items: data.map((item) => ({ ...node, data: item })) };
  if (!isJsonObject(data)) return node;
  const entries = entriesOf(data).map(([key, item, isInteger]) => ({
    key: piecesOf(key),
    value: { ...node, data: item },
    isInteger,
  }));
  return { type: 'map', entries };
}

/** For a key that holds supplied text. JSON keys cannot be marked as text. */
export function checkKey(key: string, path: string): void {
  if (hasJinja(key)) {
    throw unsafeValue(
      path,
      `the supplied name ${JSON.stringify(key)} holds Jinja`,
      'Remove "{{", "{%" and "{#" from it.',
    );
  }
  if (key.startsWith('__ansible_')) {
    throw unsafeValue(
      path,
      `the supplied key "${key}" is one of Ansible's own type markers`,
      'Rename or remove it.',
    );
  }
}

/** For a variable's name that holds supplied text. */
export function checkVariableName(name: string, path: string): void {
  checkKey(name, path);
  if (/^(_?ansible|grainyard)_/.test(name)) {
    throw unsafeValue(
      path,
      `a supplied value names the variable "${name}", which steers how Ansible connects and what it runs`,
      "Remove it from the value. Only the blueprint's author can set it, by writing its name in the blueprint.",
    );
  }
}

export function unsafeValue(path: string, cause: string, hint: string): Refusal {
  return new Refusal('invalid', { code: 'unsafe_value', message: `In ${path}, ${cause}.`, hint, path });
}
