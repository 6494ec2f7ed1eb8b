import { expect, test } from 'vitest';
import { backendBlock, writeBlock } from '../../../src/grains/terraform/backend.ts';
import type { TerraformJob } from '../../../src/grains/terraform/job.ts';
import { prepareGrain, readGrain } from './setup.ts';

test.each([
  [{ mode: 'keep' }, 'expected managed or no-termination'],
  [{ version: '>= 1.5' }, 'ranges are not supported'],
  [{ 'auto-approve': 'maybe' }, 'expected true or false'],
  [{ backend: { type: 'consul' } }, 's3, gcs, azurerm, http, remote or cloud'],
  [{ backend: { type: 's3', bucket: 'b' } }, 'backend.region" is required'],
  [{ backend: { type: 'cloud', organization: 'o', workspaces: [] } }, 'one workspace'],
  [{ 'provider-overrides': [{ name: 'aws', attributes: ['x'] }] }, 'expected a map'],
])('validation refuses %j', (spec, message) => {
  expect(readGrain({ spec }).errors).toMatchObject([{ message: expect.stringContaining(message) }]);
});

test.each([
  [{ mode: '{{ .inputs.x }}' }, 'keep', '"mode" must be managed or no-termination'],
  [{ 'target-resource': ['{{ .inputs.x }}'] }, ' ', 'is empty'],
  [{ 'env-vars': { _: '{{ .inputs.x }}' } }, '{"TF_LOG":"trace"}', 'TF_LOG'],
])('%j is refused for %j', (spec, x, message) => {
  expect(() => prepareGrain({ spec, inputs: { x } })).toThrow(message);
});

test('no-termination leaves nothing to destroy, and only auto-approve: false asks for a review', () => {
  const grain = { spec: { mode: '{{ .inputs.x }}', 'auto-approve': false }, inputs: { x: 'no-termination' } };
  expect(prepareGrain(grain, 'destroy')).toBeUndefined();
  expect([prepareGrain(grain)?.review, prepareGrain({})?.review]).toEqual([true, false]);
});

test.each([
  [
    { type: 's3', bucket: '{{ .inputs.x }}', region: 'r' },
    'backend "s3" { bucket = "\\"$${b}" region = "r" key = "torque-remote-state/e1_a/b.tfstate" }',
  ],
  [
    { type: 'gcs', bucket: 'b', 'key-prefix': 'p/' },
    'backend "gcs" { bucket = "b" prefix = "p/e1_a/b.tfstate" }',
  ],
  [
    { type: 'azurerm', 'resource-group-name': 'g', 'storage-account-name': 's', 'container-name': 'c' },
    'backend "azurerm" { resource_group_name = "g" storage_account_name = "s" container_name = "c" key = "torque-remote-state/e1_a/b.tfstate" }',
  ],
  [
    { type: 'remote', organization: 'o', workspaces: [{ prefix: 'p-' }] },
    'backend "remote" { hostname = "app.terraform.io" organization = "o" workspaces { name = "p-e1_a-2f-b" } }',
  ],
  [
    { type: 'cloud', hostname: 'h', organization: 'o', token: 't', workspaces: [{ name: 'w' }] },
    'cloud { hostname = "h" organization = "o" token = "t" workspaces { name = "w" } }',
  ],
])('the backend %j becomes its block', (written, expected) => {
  const { backend } = prepareGrain({ spec: { backend: written }, inputs: { x: '"${b}' } })
    ?.job as TerraformJob;
  const text = backend && writeBlock(backendBlock(backend, { environmentId: 'e1', stateName: 'a/b' }));
  expect(text?.replace(/\s+/g, ' ').trim()).toBe(expected);
});
