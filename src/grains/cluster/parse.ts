import { Composer, type Document, LineCounter, Parser, visit } from 'yaml';
import { type Json, numberOf } from '../../json.ts';
import { Refusal } from '../../problem.ts';

const WORDS = new Map<string, Json>([
  ...['', '~', 'null', 'Null', 'NULL'].map((word) => [word, null] as const),
  ...'y Y yes Yes YES true True TRUE on On ON'.split(' ').map((word) => [word, true] as const),
  ...'n N no No NO false False FALSE off Off OFF'.split(' ').map((word) => [word, false] as const),
]);

export interface ParsedDocument {
  data: Json;
  line: number;
}

/**
 * Reads YAML or JSON as kubectl does, where `0644` is octal and `on` is true. `readPlain` gives what stands for a value
 * that is written without quotes.
 */
export function* parseDocuments(
  text: string,
  path: string,
  readPlain: (text: string) => Json = resolvePlain,
): Generator<ParsedDocument> {
  const lines = new LineCounter();
  const composer = new Composer({ schema: 'failsafe', merge: true, uniqueKeys: false, logLevel: 'error' });
  for (const document of composer.compose(new Parser(lines.addNewLine).parse(text))) {
    const [error] = document.errors;
    const { line } = lines.linePos(error?.pos[0] ?? document.contents?.range[0] ?? 0);
    let data: Json;
    try {
      if (error) throw error;
      data = toData(document, readPlain);
    } catch (cause) {
      throw invalidManifest(path, line, `is not valid YAML: ${(cause as Error).message}`);
    }
    if (data !== null) yield { data, line };
  }
}

function toData(document: Document, readPlain: (text: string) => Json): Json {
  visit(document, {
    Scalar(key, node) {
      const isTyped = node.tag ? /:(int|float|bool|null)$/.test(node.tag) : node.type === 'PLAIN';
      if (key !== 'key' && isTyped) node.value = readPlain(node.source ?? '');
    },
  });
  return document.toJS() as Json;
}

export function resolvePlain(text: string): Json {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  const bare = /^[-+.\d]/.test(text) ? text.replaceAll('_', '') : '';
  const [, sign, digits] =
    /^([-+]?)(0x[\da-f]{1,16}|0o?[0-7]{1,22}|0b[01]{1,64}|0|[1-9]\d{0,18})$/i.exec(bare) ?? [];
  if (digits !== undefined)
    return numberOf(String(BigInt(digits.replace(/^0(?=\d)/, '0o')) * (sign === '-' ? -1n : 1n)));
  const isFloat = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i.test(bare) && Number.isFinite(Number(bare));
  return isFloat ? Number(bare) : text;
}

export function invalidManifest(path: string, line: number, fault: string, hint?: string): Refusal {
  const message = `${path}, line ${String(line)}: the manifest ${fault}.`;
  return new Refusal('invalid', { code: 'invalid_manifest', message, hint, path, line });
}
