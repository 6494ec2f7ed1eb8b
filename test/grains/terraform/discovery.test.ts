import { delimiter } from 'node:path';
import { expect, test } from 'vitest';
import { startTestServer } from '../../support/server.ts';
import { terraform } from '../../support/tools.ts';
import { assetsIn } from './setup.ts';

/** The variable's body, and the value that the module must get when a launch gives none. */
const variables: Record<string, [string, unknown]> = {
  size: ['type = string\ndefault = "small {{ x }}"', 'small {{ x }}'],
  blank: ['default = ""', ''],
  agent: ['type = number\ndefault = -1.5', -1.5],
  debug: ['type = bool\ndefault = false', false],
  'my-zones': ['type = set(string)\ndefault = ["a"]', ['a']],
  tags: ['type = object({ a = string, b = optional(number, 2) })\ndefault = { a = null }', { a: null, b: 2 }],
  nothing: ['type = list(string)\ndefault = null', null],
  maybe: ['type = bool\ndefault = null', null],
  sum: ['type = number\ndefault = 1 + 2', 3],
  digits: ['default = "12"', '12'],
  converted: ['type = string\ndefault = 5', '5'],
  literal: ['default = "$${a}"', '${a}'],
  region: ['type = string', 'auto'],
  marked: ['default = "hidden-1"\nsensitive = true', 'hidden-1'],
  copy: ['default = "user:hidden-1"', 'user:hidden-1'],
  db_password: ['type = string', 'hidden-2'],
  settings: ['default = { api_key = "hidden-3" }', { api_key: 'hidden-3' }],
  url: ['default = "postgres://me:hidden-4@db"', 'postgres://me:hidden-4@db'],
  pin: ['type = number\ndefault = 987654', 987654],
};
const all = Object.keys(variables).map((name) => `"${name}" = var.${name}`);
const module = {
  'variables.tf': Object.entries(variables)
    .map(([name, [body]]) => `variable "${name}" {\n${body}\n}\n`)
    .join(''),
  'outputs.tf': `
    output "all" { value = base64encode(nonsensitive(jsonencode({ ${all.join(', ')} }))) }
    output "none" { value = null }
    output "off" { value = false }
    output "quiet" {
      value = var.marked
      sensitive = true
    }`,
  'terraform.tfvars': 'region = "plain"\ndb_password = "hidden-2"',
  'a.auto.tfvars.json': '{"region": "auto"}',
  'prod.tfvars': 'region = "not loaded"',
};

test('a module is a visible folder whose files can all be read', async () => {
  const files = {
    'main.tf': '',
    'a/b/main.tf.json': '{}',
    '.terraform/modules/x/main.tf': '',
    'values/terraform.tfvars': '',
    'broken/main.tf': 'variable "a" {',
    'large/main.tf': undefined,
    'large/outputs.tf': '',
    'net/main.tf': 'variable "old" {}',
    'net/main.tofu': 'variable "new" {\ndescription = "Why"\n}',
  };
  expect((await assetsIn(files)).map(({ path }) => path)).toEqual(['.', 'a/b']);
  expect(await assetsIn(files, 'opentofu')).toEqual([
    {
      path: 'net',
      inputs: [{ name: 'new', type: 'string', description: 'Why', sensitive: false, fallback: 'required' }],
      outputs: [],
    },
  ]);
});

test('no secret becomes a default', async () => {
  const [asset] = await assetsIn(module);
  const sensitive = (items: { name: string; sensitive: boolean }[] = []) =>
    items.flatMap((item) => (item.sensitive ? [item.name] : [])).sort();
  expect(JSON.stringify(asset)).not.toMatch(/hidden|987654/);
  expect(sensitive(asset?.inputs)).toEqual(['copy', 'db_password', 'marked', 'pin', 'settings', 'url']);
  expect(sensitive(asset?.outputs)).toEqual(['quiet']);
  expect(asset?.inputs.find(({ name }) => name === 'region')?.fallback).toEqual({ default: 'auto' });
});

test("a generated blueprint launches unedited, with the module's own values", async () => {
  const PATH = [terraform.bin, process.env.PATH].join(delimiter);
  const server = await startTestServer({ env: { ...process.env, PATH } });
  const space = await server.createSpace(module);
  const launch = async (inputs: object) => {
    const environment = await space.launch('root', inputs);
    expect((await environment.settled()).state.errors).toEqual([]);
    const { all: encoded, ...others } = await server.call('GET', `${environment.path}/outputs?reveal=true`);
    return { values: JSON.parse(atob(encoded)), others };
  };
  const own = Object.fromEntries(Object.entries(variables).map(([name, [, value]]) => [name, value]));
  const given = { debug: true, maybe: false, sum: 9, nothing: ['x'], size: 'large' };

  const [plain, changed] = await Promise.all([launch({}), launch(given)]);
  expect(plain.values).toEqual(own);
  expect(plain.others).toMatchObject({ none: '', off: false });
  expect(changed.values).toEqual({ ...own, ...given });
});
