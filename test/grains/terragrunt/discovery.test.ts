import { expect, test } from 'vitest';
import { assetsIn } from '../terraform/setup.ts';

const files = {
  'live/terragrunt.hcl': 'inputs = { name = "root" }',
  'live/app/terragrunt.hcl':
    'include { path = find_in_parent_folders() }\nterraform { source = "../..//modules/app" }',
  'live/far/terragrunt.hcl':
    'terraform { source = "tfr:///a/b/c" }\ninputs = { zones = ["a"], password = "hidden" }',
  'live/app/.terragrunt-cache/x/terragrunt.hcl': 'include {}',
  'modules/app/main.tf': 'variable "name" {}\nvariable "size" { default = 1 }\noutput "url" { value = 1 }',
  'solo/terragrunt.hcl': 'inputs = { given = "a" }',
  'solo/main.tf': 'variable "given" {}\nvariable "needed" {}',
};

test("units are found, and no default outranks a unit's own value", async () => {
  const unset = (name: string, more = {}) => ({ name, fallback: 'unset', ...more });
  expect(await assetsIn(files, 'terragrunt')).toMatchObject([
    { path: 'live/app', inputs: [unset('name'), unset('size')], outputs: [{ name: 'url' }] },
    { path: 'live/far', inputs: [unset('password', { sensitive: true }), unset('zones', { type: 'list' })] },
    { path: 'solo', inputs: [unset('given'), { name: 'needed', fallback: 'required' }] },
  ]);
  expect(await assetsIn(files)).toMatchObject([{ path: 'modules/app' }]);
});
