import { expect, test } from 'vitest';
import { resourcesIn } from '../../../src/grains/terraform/resources.ts';

test('a null attribute is empty text, even where a value would be masked', () => {
  const values = { id: 'i-1', key_name: null, password: null };
  const resource = {
    address: 'vm.web',
    mode: 'managed',
    type: 'vm',
    values,
    sensitive_values: { password: true },
  };
  expect(resourcesIn({ values: { root_module: { resources: [resource] } } })[0]?.attributes).toEqual([
    { name: 'id', value: 'i-1' },
    { name: 'key_name', value: '' },
    { name: 'password', value: '' },
  ]);
});
