import { isUtf8 } from 'node:buffer';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { Refusal } from '../problem.ts';

/** UTF-8, or the UTF-16 that a byte order mark announces, with every line ending made `\n`. */
export function decodeText(content: Uint8Array | string): string {
  const bytes = typeof content === 'string' ? Buffer.from(content) : content;
  const text = legacyHookDecode(bytes).replace(/\r\n?/g, '\n');
  // The replacement character stands for what could not be read, unless the file itself holds one.
  const at = text.search(isUtf8(bytes) ? /\0/ : /[\0\uFFFD]/);
  if (at === -1) return text;
  const lines = text.slice(0, at).split('\n');
  throw new Refusal('invalid', {
    code: 'invalid_encoding',
    message: 'The file is neither UTF-8 text nor UTF-16 with a byte order mark.',
    hint: 'Save it as UTF-8.',
    line: lines.length,
    column: (lines.at(-1)?.length ?? 0) + 1,
  });
}
