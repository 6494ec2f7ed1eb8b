import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createMasker } from '../../src/access/masking.ts';

test.each([
  [['hunter22'], 'a hunter22 b hunter22', 'a ****** b ******'],
  [['abcdefg', 'efghijk'], '<abcdefghijk>', '<******>'],
  [['first line\nsecond line'], '> second line', '> ******'],
  [['sagte "grüß"'], '"sagte \\"gr\\u00fc\\u00df\\""', '"******"'],
  [['1234'], 'port 12345', 'port 12345'],
  [['1234'], '1234', '******'],
])('secrets %j are masked in %j', (secrets, text, masked) => {
  expect(createMasker(secrets).text(text)).toBe(masked);
});

test('a stream is masked like the whole text, wherever its chunks are cut', () => {
  const secrets = ['aabaab', 'grüße!', 'abaabba'];
  const parts = fc.array(fc.constantFrom(...secrets, 'a', 'b', 'aab', 'grü', '\n'), { maxLength: 12 });
  fc.assert(
    fc.property(parts, fc.integer({ min: 1, max: 9 }), (texts, size) => {
      const text = `>${texts.join('')}`;
      const bytes = Buffer.from(text);
      const masker = createMasker(secrets);
      const stream = masker.stream();
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
        stream.push(bytes.subarray(n * size, (n + 1) * size)),
      );
      expect(Buffer.concat([...chunks, stream.end()]).toString()).toBe(masker.text(text));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a stream holds back nothing that cannot start a secret, and keeps bytes that are not UTF-8', () => {
  const bytes = Buffer.from([0, 0xff, 0xfe, 10]);
  expect(createMasker(['hunter22']).stream().push(bytes)).toEqual(bytes);
});
