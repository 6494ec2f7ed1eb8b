import { textOf, type Piece, type Rendered } from '../../blueprint/rendered.ts';
import { UNSAFE_KEY } from '../../blueprint/yaml/tree.ts';
import { type Json, type JsonObject, mapOf } from '../../json.ts';
import { endsInsideJinja, hasJinja, isNumber, overridesHeader } from './jinja.ts';
import { checkKey, isSuppliedPiece, unfold, unsafeValue, type RenderedMap } from './supplied.ts';

interface VariableWriter {
  write: (node: Rendered, path: string) => Json;
  writeMap: (map: RenderedMap, path: string) => JsonObject;
  /** Further extra variables, to which the written values refer. */
  heldTexts: () => JsonObject;
}

/** Turns rendered YAML into JSON for Ansible in which the author's Jinja is live and supplied text is not. */
export function createVariableWriter(prefix: string): VariableWriter {
  const held: JsonObject = {};
  let count = 0;

  function hold(text: string): string {
    const name = `${prefix}_${String(++count)}`;
    held[name] = markAsText(text);
    return `{{ ${name} }}`;
  }

  function write(folded: Rendered, path: string): Json {
    const node = unfold(folded);
    switch (node.type) {
      case 'text':
        return writeText(node.pieces, path, hold);
      case 'data':
        return node.data;
      case 'list':
        return node.items.map((item) => write(item, path));
      case 'map':
        return writeMap(node, path);
    }
  }

  function writeMap({ entries }: RenderedMap, path: string): JsonObject {
    return mapOf(
      entries.map(({ key, value, isInteger }) => {
        const name = textOf(key);
        if (key.some(isSuppliedPiece)) checkKey(name, path);
        return [name, write(value, `${path}.${name}`), isInteger];
      }),
    );
  }

  return { write, writeMap, heldTexts: () => held };
}

function writeText(pieces: Piece[], path: string, hold: (text: string) => string): Json {
  const text = textOf(pieces);
  if (!pieces.some(isSuppliedPiece)) return text;

  const authored = pieces.map((piece) => (isSuppliedPiece(piece) ? ' ' : piece.text)).join('');
  if (hasJinja(authored)) return mixWithJinja(pieces, path, hold);
  // A last "{" becomes a delimiter as soon as a playbook puts another value after it.
  return hasJinja(text) || text.endsWith('{') ? markAsText(text) : text;
}

/** Apart from numbers, no supplied character gets into the template: it only names variables that hold them. */
function mixWithJinja(pieces: Piece[], path: string, hold: (text: string) => string): string {
  let template = '';
  for (const piece of pieces) {
    if (!isSuppliedPiece(piece) || isNumber(piece.text)) {
      template += piece.text;
      continue;
    }
    if (endsInsideJinja(template) || template.startsWith(overridesHeader)) {
      throw unsafeValue(
        path,
        `${piece.expression} stands inside the blueprint's own Jinja, where only a number is safe`,
        "Give the value to the grain as an input of its own, and use that input's name in the Jinja.",
      );
    }
    // The author's "{" would run into the reference's "{{".
    template = template.endsWith('{')
      ? template.slice(0, -1) + hold(`{${piece.text}`)
      : template + hold(piece.text);
  }
  return template;
}

function markAsText(text: string): JsonObject {
  return { [UNSAFE_KEY]: text };
}
