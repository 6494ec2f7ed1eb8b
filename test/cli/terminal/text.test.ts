import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readLines } from '../../../src/cli/terminal/screen.ts';
import { formatTable } from '../../../src/cli/terminal/table.ts';
import { colouredLine, plain, plainLine, safeJson } from '../../../src/cli/terminal/text.ts';

test.each([
  ['a\x1b[2J\x1b[1;1Hb', 'ab'],
  ['\x1b]0;title\x07a\x1b]8;;https://example.com\x1b\\b', 'ab'],
  ['a\x9b\x07\x08\u202eb', 'ab'],
  ['a\rb\tc', 'a\nb\tc'],
])('escapes and control characters are left out (%#)', (text, shown) => {
  expect(plain(text)).toBe(shown);
});

test('a log keeps its colours, but nothing that hides text or moves the cursor', () => {
  expect(colouredLine('\x1b[0;31ma\x1b[8mb\x1b[5;38;5;8mc\x1b[2Kd')).toBe(
    '\x1b[0;31mab\x1b[38;5;8mcd\x1b[0m',
  );
});

test('no mix of fragments leaves a control character, and JSON still reads back whole', () => {
  const fragments = fc.constantFrom(
    '\x1b',
    '[',
    ']',
    '31',
    ';',
    'm',
    'J',
    '\x07',
    '\x9b',
    '\x7f',
    '\r',
    '\n',
    'a',
  );
  const property = fc.property(fc.string({ unit: fragments, maxLength: 30, size: 'max' }), (text) => {
    expect(plainLine(text) + safeJson(text)).not.toMatch(/\p{Cc}/u);
    expect(
      colouredLine(text)
        .replaceAll('\x1b[', '<')
        .replace(/<[\d;]*m|\n/g, ''),
    ).not.toMatch(/[\p{Cc}<]/u);
    expect(JSON.parse(safeJson(text))).toBe(text);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a log that comes byte by byte gives whole lines', async () => {
  async function* bytes() {
    for (const byte of Buffer.from('é\r\n1\r2\nlast')) yield Uint8Array.of(byte);
  }
  const lines: string[] = [];
  for await (const some of readLines(bytes())) lines.push(...some);
  expect(lines).toEqual(['é', '1', '2', 'last']);
});

test('a table lines up wide, combining and coloured text', () => {
  const rows = [
    ['日本', 'a'],
    ['e\u0301', 'b'],
    ['\x1b[31mred\x1b[0m', 'c'],
  ];
  expect(formatTable(rows)).toBe('日本  a\ne\u0301     b\n\x1b[31mred\x1b[0m   c');
});
