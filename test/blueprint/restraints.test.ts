import { expect, test } from 'vitest';
import { readBlueprint } from '../../src/blueprint/read.ts';
import { kinds } from '../../src/grains/kinds.ts';
import { blueprint } from '../support/client.ts';

function read(beside: object, within: object = {}) {
  const it = { kind: 'terraform', ...beside, spec: { source: { path: 'module' }, ...within } };
  return readBlueprint(blueprint({ grains: { it } }), kinds);
}

test.each(['auto-approve', 'auto_approve'])('%s counts beside spec as it does within', (key) => {
  for (const { blueprint: found, warnings } of [read({ [key]: false }), read({}, { [key]: false })]) {
    expect([found?.grains[0]?.spec, warnings]).toMatchObject([{ 'auto-approve': 'false' }, []]);
  }
});

test.each([
  ['autoApprove', 'auto-approve'],
  ['auto-aprove', 'auto-approve'],
  ['approval', 'approvals'],
  ['target-resources', 'target-resource'],
])('%s is an error, because to ignore it would deploy more than was allowed', (key, meant) => {
  for (const { errors } of [read({ [key]: 'x' }), read({}, { [key]: 'x' })]) {
    expect(errors).toMatchObject([{ code: 'misspelt_key', hint: `Did you mean "${meant}"?` }]);
  }
});

test('a condition that can give neither true nor false is an error', () => {
  expect(read({ when: '.inputs.go == "yes"' }).errors).toMatchObject([
    { code: 'invalid_value', message: expect.stringContaining('true, false or a template') },
  ]);
  expect([false, 'True', '{{ envId }}'].flatMap((when) => read({ when }).errors)).toEqual([]);
});
