import type { Segment } from '../../../blueprint/template/evaluate.ts';
import { type Problem, Refusal } from '../../../problem.ts';
import type { Script } from './command.ts';
import { findPlaces } from './places/find-places.ts';
import { type LiteralDocument, MARK, type ShellContext, type Span } from './places/place.ts';
import { notANumber, unsafePosition } from './unsafe.ts';

const NUMBER = /^[-+]?\d+(\.\d+)?$/;
const DELIMITER = '__grainyard_end';

interface Edit extends Span {
  text: string;
}

/** Gives a reference to a variable that holds the text. */
type Hold = (text: string) => string;

/**
 * Turns a rendered command into code that holds no value, so that bash never parses one. `suppliedEnv` has the
 * environment variables that are not the author's own.
 */
export function writeScript(segments: Segment[], suppliedEnv: Map<string, string>, path: string): Script {
  const pieces = segments.filter(isValue).map(({ piece }) => piece);
  const code = segments.map((segment) => (isValue(segment) ? MARK : segment.piece.text)).join('');
  const { places, documents, evaluated } = findPlaces(code);
  const refuse = (problem: Problem): Refusal => new Refusal('invalid', { ...problem, path });
  if (places.length !== pieces.length) throw new Error(`the values of ${path} could not all be placed`);

  for (const [name, text] of suppliedEnv) {
    if (evaluated.has(name) && text !== '' && !NUMBER.test(text))
      throw refuse(notANumber(`The environment variable "${name}"`, 'in arithmetic'));
  }
  const texts = new Map<number, string>();
  for (const [index, { offset, refused, numeric }] of places.entries()) {
    const piece = pieces[index];
    const expression = piece?.origin === 'supplied' ? piece.expression : 'A value';
    const text = piece?.text ?? '';
    if (refused) throw refuse(unsafePosition(expression, refused));
    if (numeric && !NUMBER.test(text)) throw refuse(notANumber(expression, numeric));
    texts.set(offset, text);
  }

  const values: [string, string][] = [];
  const hold: Hold = (text) => {
    const name = `__grainyard_${String(values.length + 1)}`;
    values.push([name, text]);
    return `\${${name}}`;
  };
  const edits = [
    ...documents.flatMap((document) => editDocument(document, texts, hold)),
    ...places
      .filter((place) => !documents.some(({ body }) => holds(body, place.offset)))
      .map((place) => editPlace(place, texts.get(place.offset) ?? '', hold)),
  ];
  return { code: apply(edits, code), values: Object.fromEntries(values) };
}

function isValue({ isCode }: Segment): boolean {
  return !isCode;
}

function holds({ start, end }: Span, offset: number): boolean {
  return start <= offset && offset < end;
}

function editPlace({ offset, quoting, backslash }: ShellContext, value: string, hold: Hold): Edit {
  const span = { start: backslash ?? offset, end: offset + 1 };
  if (quoting === 'literal') return { ...span, text: value };
  // As in "DOMAIN\user": within double quotes, a backslash before an ordinary character stays.
  if (quoting === 'double') return { ...span, text: hold(backslash === undefined ? value : `\\${value}`) };
  const [close, reopen] = { bare: ['', ''], single: ["'", "'"], ansi: ["'", "$'"] }[quoting];
  return { ...span, text: [close, `"${hold(value)}"`, reopen].join('') };
}

/** Nothing is expanded under a quoted delimiter, so the whole body becomes one value under an unquoted one. */
function editDocument(
  { delimiter, body, text }: LiteralDocument,
  texts: Map<number, string>,
  hold: Hold,
): Edit[] {
  const inside = [...texts].filter(([offset]) => holds(body, offset));
  const filled = text.replaceAll(MARK, () => inside.shift()?.[1] ?? '');
  return [
    { start: delimiter.start, end: delimiter.end, text: DELIMITER },
    { ...body, text: `${hold(filled.slice(0, -1))}\n${DELIMITER}` },
  ];
}

function apply(edits: Edit[], code: string): string {
  let result = '';
  let done = 0;
  for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start)) {
    result += code.slice(done, start) + text;
    done = end;
  }
  return result + code.slice(done);
}
