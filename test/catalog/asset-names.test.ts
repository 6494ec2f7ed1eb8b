import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nameAssets } from '../../src/catalog/asset-names.ts';

function namesOf(paths: string[], written: string[] = [], earlier: Record<string, string> = {}) {
  const assets = paths.map((path) => ({ path }));
  return nameAssets(assets, written, new Map(Object.entries(earlier))).map(({ name }) => name);
}

test('an asset is named after its path', () => {
  expect(namesOf(['site.yml', 'web/My site.yaml', 'db/set_up.yml'])).toEqual([
    'site',
    'web-My-site',
    'db-set_up',
  ]);
});

test('a newcomer does not take the name that an asset had', () => {
  expect(namesOf(['a-b.yml', 'a/b.yml'], [], { 'a/b.yml': 'a-b' })).toEqual([
    expect.stringMatching(/^a-b-\w{6}$/),
    'a-b',
  ]);
});

test('names are distinct, fit in a URL and are never a written one', () => {
  const path = fc.string({ unit: fc.constantFrom('a', '/', '-', '.', ' ', '𝒜'.repeat(41)), maxLength: 5 });
  fc.assert(
    fc.property(fc.uniqueArray(path), (paths) => {
      const names = namesOf(paths, ['a'], { a: 'a' });
      expect(new Set(['a', ...names]).size).toBe(paths.length + 1);
      for (const name of names) expect(name).toMatch(/^[\p{L}\w][\p{L}\w-]{0,90}$/u);
    }),
    { seed: 1 },
  );
});
