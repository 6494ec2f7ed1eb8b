import { expect, test } from 'vitest';
import { readBlueprint } from '../../src/blueprint/read.ts';
import { matchesSelector, parseSelector, type Selector } from '../../src/blueprint/selector.ts';
import { kinds } from '../../src/grains/kinds.ts';
import { blueprint, shellGrain } from '../support/client.ts';

const read = (workflow: unknown, command = 'true', more = {}) =>
  readBlueprint(blueprint({ workflow, grains: { job: shellGrain(command) }, ...more }), kinds);

test('a workflow map is read into the outline, in any letter case', () => {
  const { outline, errors, warnings } = read({
    scope: 'ENV_resource',
    'labels-selector': 'tier:db and team',
    'resource-types': 'ignored',
    'label-selector': 'aws_instance , AWS::S3::Bucket',
    timeout: 30,
    triggers: [
      { type: 'manual', groups: ['ops'] },
      { type: 'cron', cron: '0 08 * * *', overridable: true },
      { type: 'event', event: ['drift detected', 'Environment Ended'] },
    ],
  });
  expect([...errors, ...warnings]).toEqual([]);
  expect(outline.workflow).toEqual({
    scope: 'env_resource',
    selector: { match: 'all', terms: [{ key: 'tier', value: 'db' }, { key: 'team' }] },
    resourceTypes: ['aws_instance', 'AWS::S3::Bucket'],
    timeout: '30',
    triggers: [
      { type: 'manual', groups: ['ops'] },
      { type: 'cron', cron: '0 08 * * *', overridable: true },
      { type: 'event', events: ['Drift Detected', 'Environment Ended'] },
    ],
  });
});

const env = (more: object) => ({ scope: 'env', ...more });

test.each([
  ['invalid_value', 'workflow-metadata', true],
  ['missing_key', '"scope"', { timeout: 5 }],
  ['invalid_value', 'mean "space"', { scope: 'spac' }],
  ['missing_key', 'resource-types', { scope: 'env_resource' }],
  ['invalid_timeout', 'from 5', env({ timeout: 4 })],
  ['undeclared_input', '"t"', env({ timeout: '{{ .inputs.t }}' })],
  ['invalid_selector', 'both', env({ 'labels-selector': 'a and b, c' })],
  ['misspelt_key', 'labels-selector', env({ 'lables-selector': 'a' })],
  ['invalid_trigger', 'by hand', { scope: 'space', triggers: [{ type: 'cron', cron: '* * * * *' }] }],
  ['invalid_trigger', '"cron"', env({ triggers: [{ type: 'manual', cron: '* * * * *' }] })],
  ['misspelt_key', 'groups', env({ triggers: [{ type: 'manual', group: ['ops'] }] })],
  ['invalid_cron', 'five fields', env({ triggers: [{ type: 'cron', cron: '* *' }] })],
  ['invalid_value', 'no event', env({ triggers: [{ type: 'event', event: ['Environment Deployed'] }] })],
])('%s says %s', (code, words, workflow) => {
  const { errors } = read(workflow);
  expect(errors.map((error) => error.code)).toEqual([code]);
  expect(`${errors[0]?.message} ${errors[0]?.hint}`).toContain(words);
});

test.each([
  [undefined, '.bindings.environment_id'],
  [{ scope: 'space' }, '.bindings.environment_id'],
  [{ scope: 'env' }, 'bindings.resource_id'],
  [{ scope: 'env' }, '.bindings.resource_type.vm.name'],
  [{ scope: 'env_resource', 'resource-types': 'vm' }, '.bindings.resource_type.vm.attributes.id'],
])('%j cannot read %s', (workflow, variable) => {
  expect(read(workflow, `echo {{ ${variable} }}`).errors).toMatchObject([{ code: 'invalid_binding' }]);
});

test("an environment's labels include the blueprint-labels, and those with no value", () => {
  const more = {
    labels: ['AWS'],
    metadata: { 'blueprint-labels': [{ key: 'tier', value: 'db' }, { key: 'vm' }] },
  };
  expect(read(undefined, 'true', more).blueprint?.labels).toEqual([
    { key: 'AWS', value: '' },
    { key: 'tier', value: 'db' },
    { key: 'vm', value: '' },
  ]);
});

test.each([
  ['tier', true],
  ['tier:db', true],
  ['tier:DB', false],
  ['url:http://a', true],
  ['tier:db and brand', true],
  ['tier:db and team', false],
  ['team, tier:db', true],
  ['team, tier:web', false],
])('the selector %s gives %s', (text, matches) => {
  const labels = Object.entries({ tier: 'db', brand: '', url: 'http://a' }).map(([key, value]) => ({
    key,
    value,
  }));
  expect(matchesSelector(parseSelector(text) as Selector, labels)).toBe(matches);
});
