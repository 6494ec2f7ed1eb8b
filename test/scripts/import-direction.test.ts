import path from 'node:path';
import { Linter } from 'eslint';
import { parser } from 'typescript-eslint';
import { expect, test } from 'vitest';
import { importDirection } from '../../scripts/import-direction.js';

function lint(file: string, code: string) {
  const config = {
    files: ['**/*.ts'],
    languageOptions: { parser },
    plugins: { grainyard: { rules: { direction: importDirection } } },
    rules: { 'grainyard/direction': 'error' as const },
  };
  return new Linter().verify(code, config, path.resolve('src', file)).map(({ ruleId }) => ruleId);
}

test.each([
  ['api/a.ts', "import '../agent/b.ts'"],
  ['agent/deep/a.ts', "export * from '../../api/b.ts'"],
  ['catalog/a.ts', "await import('../environments/b.ts')"],
  ['grains/a.ts', "import type { B } from '../db/b.ts'"],
  ['grains/a.ts', "import pg from 'pg'"],
  ['db/a.ts', "type B = import('../blueprint/b.ts').B"],
  ['blueprint/a.ts', "import '../grains/b.ts'"],
  ['blueprint/a.ts', "import 'node:fs/promises'"],
  ['problem.ts', "import './db/b.ts'"],
  ['unplaced/a.ts', "import '../problem.ts'"],
])('%s may not %s', (file, code) => {
  expect(lint(file, code)).toEqual(['grainyard/direction']);
});

test.each([
  ['cli/a.ts', "import '../db/b.ts'"],
  ['grains/ansible/a.ts', "import '../../blueprint/b.ts'"],
  ['blueprint/a.ts', "import 'node:path'; import '../json.ts'"],
])('%s may %s', (file, code) => {
  expect(lint(file, code)).toEqual([]);
});
