import { asText } from '../json-text.ts';
import { type Json, mapOf } from '../json.ts';

/** A stretch of rendered text. Kinds use the origin to keep supplied text from being run as code. */
export type Piece =
  | { origin: 'author'; text: string }
  | {
      origin: 'supplied';
      text: string;
      /** The `{{ … }}` that gave it, for error messages. */
      expression: string;
      /** The author asked with `| raw` for it to count as shell code or as several words. */
      raw: boolean;
    };

/** A rendered YAML node. `data` is a literal that is no string, or the list, dict, number or boolean of one whole `{{ … }}`. */
export type Rendered =
  | { type: 'text'; pieces: Piece[] }
  | { type: 'data'; data: Json; supplied: boolean }
  | { type: 'list'; items: Rendered[] }
  | { type: 'map'; entries: { key: Piece[]; value: Rendered; isInteger?: boolean }[] };

/** One of a grain's `inputs` or `env-vars`, with `_` spread. */
export interface RenderedEntry {
  name: string;
  /** The name itself came from supplied data: through `_`, or from a template in the key. */
  suppliedName: boolean;
  value: Rendered;
  sensitive: boolean;
  fromMember?: true;
}

export function textOf(pieces: Piece[]): string {
  return pieces.map((piece) => piece.text).join('');
}

export function jsonOf(rendered: Rendered): Json {
  switch (rendered.type) {
    case 'text':
      return textOf(rendered.pieces);
    case 'data':
      return rendered.data;
    case 'list':
      return rendered.items.map(jsonOf);
    case 'map':
      return mapOf(
        rendered.entries.map(({ key, value, isInteger }) => [textOf(key), jsonOf(value), isInteger]),
      );
  }
}

/** Whether any part of it is. */
export function isSupplied(node: Rendered): boolean {
  const isSuppliedText = (pieces: Piece[]): boolean => pieces.some(({ origin }) => origin === 'supplied');
  switch (node.type) {
    case 'text':
      return isSuppliedText(node.pieces);
    case 'data':
      return node.supplied;
    case 'list':
      return node.items.some(isSupplied);
    case 'map':
      return node.entries.some(({ key, value }) => isSuppliedText(key) || isSupplied(value));
  }
}

export function stringOf(rendered: Rendered): string {
  return asText(jsonOf(rendered));
}
