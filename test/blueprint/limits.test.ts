import { expect, test } from 'vitest';
import { read, readValid, withSpec } from './fixtures.ts';

const repeat = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join('');
const manyGrains = (count) =>
  `grains:\n${repeat(count, (n) => `  g${n}:\n    kind: task\n    spec:\n      version: a\n`)}`;

test.each([
  ['blueprint_too_large', 'over 1 MiB', () => `#${'a'.repeat(1024 * 1024)}`],
  ['too_many_grains', '20,000 grains', () => manyGrains(20_000)],
  ['too_many_grains', '1,001 grains', () => manyGrains(1001)],
  [
    'alias_expansion_too_large',
    'aliases of aliases',
    () => `a0: &a0 [x]\n${repeat(30, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]\n`)}`,
  ],
  [
    'alias_expansion_too_large',
    'aliases of a long text',
    () => `a: &a ${'x'.repeat(500_000)}\nb: [${'*a,'.repeat(5000)}]`,
  ],
  [
    'nesting_too_deep',
    'nesting by aliases',
    () => `a0: &a0 [x]\n${repeat(100, (n) => `a${n + 1}: &a${n + 1} [*a${n}]\n`)}`,
  ],
  ['nesting_too_deep', '100,000 brackets', () => '['.repeat(100_000)],
  ['nesting_too_deep', '100,000 dashes', () => '- '.repeat(100_000)],
  ['too_many_entries', '50,000 keys', () => repeat(50_000, (n) => `k${n}: v\n`)],
  ['too_many_tokens', 'a megabyte of short lists', () => `[${`[${'1,'.repeat(5000)}],`.repeat(100)}]`],
  ['too_many_expressions', 'one huge template', () => withSpec(`version: '${'{{envId}}'.repeat(100_000)}'`)],
  [
    'too_many_expressions',
    'many templates',
    () => withSpec(`inventory-file: [${`'${'{{envId}}'.repeat(1000)}',`.repeat(100)}]`),
  ],
  [
    'invalid_template',
    'one huge expression',
    () => withSpec(`version: '{{ 1 ${'| plus: envId'.repeat(1000)} }}'`),
  ],
  ['invalid_yaml', 'a line of bad escapes', () => `a: "${'\\q'.repeat(400_000)}"`],
])('%s: %s', (code, _, make) => {
  expect(read(make()).errors).toMatchObject([{ code, line: expect.any(Number) }]);
});

test('thousands of errors give a short list', () => {
  const { errors } = read(
    `grains:\n${repeat(1000, (n) => `  grain${n}: { kind: tsk, depends-on: [grian${n}, other${n}] }\n`)}`,
  );
  expect(errors).toHaveLength(101);
  expect(errors.at(-1).code).toBe('too_many_errors');
});

test('a chain of 1,000 grains, last first, may read its first from every link', () => {
  const link = (n) =>
    `  g${n}: { kind: task, depends-on: g${n - 1}, spec: { version: '{{ .grains.g0.outputs.x }}' } }\n`;
  const { grains } = readValid(`grains:\n${repeat(999, (n) => link(999 - n))}  g0: { kind: task }`);
  expect(grains.at(-1).requiredOutputs).toEqual(['x']);
});
