import { expect, test } from 'vitest';
import { readModule } from '../../../src/grains/terraform/module.ts';

test('a module is read from HCL and JSON, overrides last, past a broken file', async () => {
  const module = await readModule({
    'a_override.tf': 'variable "zones" { default = ["$${b}"] }',
    'broken.tf': 'variable {{',
    'main.tf': `\uFEFF# backend "s3" {}\r
      variable "zones" {
        type        = list(string)
        default     = ["a"]
        description = "Where"
      }
      variable "password" { sensitive = true }
      provider "aws" {}
      provider "aws" { alias = "west" }
      output "url" { value = "x" }`,
    'more.tf.json':
      '{"variable":{"size":{"type":"number","default":null}},"output":{"key":{"sensitive":true}}}',
  });
  expect(module).toEqual({
    variables: [
      { name: 'password', sensitive: true },
      { name: 'zones', type: 'list(string)', default: ['${b}'], description: 'Where', sensitive: false },
      { name: 'size', type: 'number', default: null, sensitive: false },
    ],
    outputs: [
      { name: 'url', sensitive: false },
      { name: 'key', sensitive: true },
    ],
    storage: 'local',
    requirements: {},
    providers: ['aws', 'aws.west'],
    unreadable: ['broken.tf'],
  });
});

test.each([
  ['backend "s3" {}', 's3'],
  ['cloud {}', 'cloud'],
  ['backend "local" {}', 'local'],
])("with %s, a module's storage is %s", async (block, storage) => {
  expect(await readModule({ 'main.tf': `terraform {\n${block}\n}` })).toMatchObject({ storage });
});
