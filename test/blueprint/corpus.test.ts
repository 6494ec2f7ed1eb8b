import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readBlueprint } from '../../src/blueprint/read.ts';
import { kinds } from '../../src/grains/kinds.ts';
import { blueprintsIn, corpus } from './corpus.ts';

test('real blueprints validate, or fail only for an unsupported kind', ({ skip }) => {
  skip(!existsSync(corpus), `needs the blueprints in ${corpus}, or in BLUEPRINT_CORPUS`);
  const readings = blueprintsIn(corpus).map(([file, text]) => ({ file, ...readBlueprint(text, kinds) }));
  const errors = readings.flatMap(({ file, errors }) => errors.map((error) => ({ file, ...error })));
  expect(errors.filter(({ code }) => code !== 'unsupported_kind')).toEqual([]);
  expect(readings.filter(({ blueprint }) => blueprint)).not.toEqual([]);
});
