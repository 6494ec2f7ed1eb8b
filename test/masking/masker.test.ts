import { execaSync } from 'execa';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createMasker } from '../../src/masking/masker.ts';

test.each([
  [['hunter22'], 'a hunter22 b hunter22', 'a ****** b ******'],
  [['abcdefg', 'efghijk'], '<abcdefghijk>', '<******>'],
  [['first line\nsecond line'], '> second line', '> ******'],
  [['sagte "grüß"'], '"sagte \\"gr\\u00fc\\u00df\\""', '"******"'],
  [['correct horse battery'], 'is correct horse\n  battery.', 'is ******.'],
  [['my pass phrase'], 'is my\npass phrase.', 'is ******.'],
  [['hunter22'], 'Basic aHVudGVyMjI= ok', 'Basic ****** ok'],
  [['1234'], 'port 12345', 'port 12345'],
  [['1234'], '1234', '******'],
  [['48151'], 'pin=48151, "48151" 148151 48151a', 'pin=******, "******" 148151 48151a'],
  [['48151'], '\x1b[0;32m48151 a\\n48151 %3D48151 NDgxNTE=', '\x1b[0;32m****** a\\n****** %3D****** ******'],
  [['a"b!'], 'x "a\\"b!"', 'x "******"'],
  [['42'], 'ok=42', 'ok=42'],
  [
    ['{"user":"app","port":22,"tls":true,"password":"hunter22"}'],
    'app:hunter22@db:22 true',
    'app:******@db:22 true',
  ],
  [['\ufeff[{"pin":4815,"inner":"{\\"a\\":\\"hunter22\\"}"}]\r\n'], '4815 hunter22', '****** ******'],
  [['postgres://app:hun%40ter22@db/shop'], 'app hun@ter22 db', 'app ****** db'],
  [['Server=db;User=app;Password=hunter22;'], 'app hunter22 db', 'app ****** db'],
  [['user: app\ntoken: "hunter 22"\n'], 'app, hunter 22', 'app, ******'],
])('secrets %j are masked in %j', (secrets, text, masked) => {
  expect(createMasker(secrets).text(text)).toBe(masked);
});

test('a stream is masked like the whole text, wherever its chunks are cut', () => {
  const secrets = ['aabaab', 'grüße!', 'abaabba', 'aab', 'b.ü'];
  const parts = fc.array(fc.constantFrom(...secrets, 'a', 'b', 'aab', 'grü', '\n', ' '), { maxLength: 12 });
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

test('a secret that is added while a stream is open is masked from then on', () => {
  const masker = createMasker([]);
  const stream = masker.stream();
  const before = stream.push(Buffer.from('decrypting\n'));
  masker.add(['hunter22']);
  const after = [stream.push(Buffer.from('is hunt')), stream.push(Buffer.from('er22')), stream.end()];
  expect(Buffer.concat([before, ...after]).toString()).toBe('decrypting\nis ******');
});

function maskInChunks(secrets: string[], text: string, sizes: number[]) {
  const stream = createMasker(secrets).stream();
  const bytes = Buffer.from(text);
  const chunks: Buffer[] = [];
  for (let at = 0, n = 0; at < bytes.length; n++) {
    chunks.push(stream.push(bytes.subarray(at, (at += sizes[n % sizes.length]))));
  }
  return Buffer.concat([...chunks, stream.end()]).toString();
}

test('what Python and bash make of a secret is masked', () => {
  const secret = `Qz7 it's "a" \\ <ü>/~*$x+Kw9`;
  const python = `
import json, shlex, sys, urllib.parse as u
s, j, q = sys.argv[1], json.dumps, shlex.quote
print(j(s), j(j(s)), j(j(j(s))), j(s, ensure_ascii=False), repr(s), repr(s.encode()), j(repr(s)), repr(j(s)),
  q(s), q(q(q(s))), j(q(q(s))), j(q(q(q(s)))), u.quote(s), u.quote(s, safe=""), u.quote_plus(s), sep="\\n")`;
  const bash = 'python3 -c "$1" "$0"; printf "%q\\n" "$0"; export S=$0; declare -p S; set -x; : "$0"';
  const { all } = execaSync('bash', ['-c', bash, secret, python], { all: true, env: { LC_ALL: 'C.UTF-8' } });
  const lines = createMasker([secret]).text(all).split('\n').filter(Boolean);
  expect(lines).toHaveLength(18);
  expect(lines.filter((line) => /Qz7|Kw9/.test(line))).toEqual([]);
});

const secretOf = fc.string({
  unit: fc.constantFrom(...`abcXYZ019 '"\\/+&%?>~ü€`),
  minLength: 6,
  maxLength: 16,
});
const longSecretOf = fc.stringMatching(/^[\w?~]{6,150}$/, { size: 'large' });
const chunkSizes = fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1 });

test('any secret is masked when quoted or URL-encoded, in any chunks', () => {
  const encodings = [
    (text: string) => JSON.stringify(JSON.stringify(text).slice(1, -1)).slice(1, -1),
    (text: string) => new URLSearchParams({ a: text }).toString().slice(2),
    encodeURIComponent,
    encodeURI,
  ];
  fc.assert(
    fc.property(secretOf, chunkSizes, (secret, sizes) => {
      const text = encodings.map((encode) => `[${encode(secret)}]`).join('');
      expect(maskInChunks([secret], text, sizes)).toBe('[******]'.repeat(encodings.length));
    }),
    { seed: 2, numRuns: 30 },
  );
});

test('any secret is masked in base64, wherever it lies in the data and however the lines are wrapped', () => {
  const layout = fc.record({
    before: fc.nat(120),
    alphabet: fc.constantFrom('base64' as const, 'base64url' as const),
    width: fc.constantFrom(60, 64, 76, 10_000),
    gap: fc.constantFrom('\n', '\r\n', '\\n', '\n    ', '",\n        "', '\n#.# (#): '),
  });
  fc.assert(
    fc.property(longSecretOf, layout, chunkSizes, (secret, { before, alphabet, width, gap }, sizes) => {
      // Zeros encode as "A", so whatever else is left comes from the secret.
      const data = Buffer.concat([Buffer.alloc(before), Buffer.from(secret), Buffer.alloc(9)]);
      const text = data
        .toString(alphabet)
        .match(new RegExp(`.{1,${String(width)}}`, 'g'))!
        .join(gap);
      const masked = maskInChunks([secret], text, sizes);
      expect(masked.replaceAll(gap, '')).toMatch(/^A*.?\*{6}.?A+=*$/);
      expect(masked).toBe(createMasker([secret]).text(text));
    }),
    { seed: 3, numRuns: 150 },
  );
});
