import { Refusal } from '../problem.ts';

/** Text as editors save it (UTF-8 or UTF-16, with or without a BOM), with every line ending made `\n`. */
export function decodeText(content: Uint8Array | string): string {
  const text = typeof content === 'string' ? content : decodeBytes(content);
  if (text.includes('\0')) throw refuse(text, '\0');
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

function decodeBytes(bytes: Uint8Array): string {
  const encoding = detectEncoding(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw refuse(new TextDecoder(encoding).decode(bytes), '\uFFFD');
  }
}

/** Without a BOM, YAML's own rule holds: the first character is ASCII, so its zero byte gives UTF-16 away. */
function detectEncoding([first, second]: Uint8Array): string {
  if ((first === 0xfe && second === 0xff) || first === 0) return 'utf-16be';
  if ((first === 0xff && second === 0xfe) || second === 0) return 'utf-16le';
  return 'utf-8';
}

function refuse(text: string, badCharacter: string): Refusal {
  const lines = text.slice(0, text.indexOf(badCharacter)).split('\n');
  return new Refusal('invalid', {
    code: 'invalid_encoding',
    message: 'The file is not UTF-8 or UTF-16 text.',
    hint: 'Save it as UTF-8.',
    line: lines.length,
    column: (lines.at(-1)?.length ?? 0) + 1,
  });
}
