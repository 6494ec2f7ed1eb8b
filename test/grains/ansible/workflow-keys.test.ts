import { expect, test } from 'vitest';
import { readBlueprint } from '../../../src/blueprint/read.ts';
import { addResources, impliedTypes } from '../../../src/grains/ansible/workflow/resources.ts';
import { kinds } from '../../../src/grains/kinds.ts';
import { ansibleGrain, blueprint, shellGrain } from '../../support/client.ts';

const builtIn = (path: string, more = {}) => ansibleGrain(path, { 'built-in': true, ...more });
const hosts = ansibleGrain('a.yaml', { 'environment-hosts': true });
const action = 'https://git.example.com/actions.git//resource/azure-power-on-vm-tf.yaml';

test.each<[string | undefined, object, string[]]>([
  [undefined, hosts, ['not_a_bound_workflow']],
  ['space', builtIn(action), ['not_a_bound_workflow']],
  ['env', hosts, []],
  ['env', builtIn(action), []],
  ['env', builtIn('reboot.yaml'), ['resource_types_needed']],
  ['env', builtIn(action, { 'environment-hosts': 'web' }), ['invalid_value']],
  ['env', shellGrain('true', { 'built-in': true }), ['unsupported_feature']],
])('under the scope %s, %j has the errors %j', (scope, grain, codes) => {
  const text = blueprint({ workflow: scope && { scope }, grains: { grain } });
  expect(readBlueprint(text, kinds).errors.map(({ code }) => code)).toEqual(codes);
});

test("an action's name tells a database from its server", () => {
  expect(impliedTypes('azure-delete-mysql-tf.yaml')).toEqual(['azurerm_mysql_database']);
  expect(impliedTypes('azure-stop-flexible-mysql-server-tf.yaml')).toEqual(['azurerm_mysql_flexible_server']);
});

test('an attribute sets no connection variable, and one that was masked stays undefined', () => {
  const given = { id: 'i-1', ansible_connection: 'ssh', inventory_hostname: 'other', password: '******' };
  const attributes = Object.entries(given).map(([name, value]) => ({ name, value }));
  const grain = { path: 'vm', kind: 'terraform', resources: [{ name: 'a', type: 'vm', attributes }] };
  const { job } = addResources(
    { steps: [] },
    {
      ...{ name: 'shop', agent: 'default', resourceTypes: ['vm'], secrets: [], maySeeSecrets: true },
      grains: [{ ...grain, loadCredentials: () => Promise.resolve([]) }],
    },
  );
  expect(job.resources).toEqual([{ grain: 'vm', name: 'a', variables: { id: { __ansible_unsafe: 'i-1' } } }]);
});
