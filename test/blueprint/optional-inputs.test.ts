import { expect, test } from 'vitest';
import { resolveInputs } from '../../src/blueprint/inputs.ts';
import { readBlueprint } from '../../src/blueprint/read.ts';
import { kinds } from '../../src/grains/kinds.ts';
import type { JsonObject } from '../../src/json.ts';
import { problemOf } from '../../src/problem.ts';
import { blueprint, shellGrain } from '../support/client.ts';

const read = (it: object) =>
  readBlueprint(blueprint({ inputs: { it }, grains: { a: shellGrain('true') } }), kinds);

function resolve(input: object, given: JsonObject) {
  try {
    return resolveInputs(read(input).blueprint?.inputs ?? [], given).it.data;
  } catch (error) {
    return problemOf(error).code;
  }
}

test.for<[object, JsonObject, unknown]>([
  [{ optional: true }, {}, ''],
  [{ optional: true, pattern: '^a+$' }, { it: '' }, ''],
  [{ optional: true, pattern: '^a+$' }, { it: 'b' }, 'invalid_input'],
  [{ optional: true, default: 'a' }, {}, 'a'],
  [{ optional: true, type: 'dictionary' }, { it: '' }, {}],
  [{ optional: false }, { it: '' }, 'invalid_input'],
  [{ optional: false }, { it: 'a' }, 'a'],
  [{ optional: false, default: '' }, {}, 'missing_input'],
  [{ optional: false, default: 'a' }, { it: '' }, 'a'],
  [{ optional: false, type: 'dict' }, { it: '{}' }, 'invalid_input'],
  [{ optional: false, style: 'multi-select' }, { it: [] }, 'invalid_input'],
])('the input %j, given %j, resolves to %j', ([input, given, expected]) => {
  expect(resolve(input, given)).toEqual(expected);
});

test('"optional" on another type gives a warning', () => {
  expect(read({ type: 'number', optional: true }).warnings).toMatchObject([{ code: 'ignored_key' }]);
});
