import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { ansibleGrain, blueprint } from '../../support/client.ts';
import { grainyard } from '../../support/command-line.ts';
import { createRepository } from '../../support/git.ts';

const play = '- hosts: web\n  tasks: [{ ping: }]\n';
const files = {
  'playbooks/backup.yml': play,
  'playbooks/site.yml': play,
  'playbooks/teardown.yml': play,
  'roles/web/tests/test.yml': play,
  'inventories/production/hosts.yml': 'web:\n  hosts:\n    web1:\n',
  'inventories/staging/hosts.ini': '[web]\nweb2\n',
  'inventories/staging/group_vars/all/vault.yml': '$ANSIBLE_VAULT;1.2;AES256;stage\n6162\n',
  'infra/main.tf': 'variable "size" { default = 2 }\noutput "address" { value = "a" }\n',
  'infra/modules/disk/main.tf': 'variable "size" {}\n',
};

test('init writes a valid blueprint that chooses no inventory by itself, says what to run, and overwrites nothing', async () => {
  const { path } = await createRepository(files);
  const init = (...more: string[]) => grainyard('init', '--root', path, ...more);
  const { stdout } = await init('--name', 'shop');
  const file = join(path, 'blueprints/shop.yaml');
  const written = parse(await readFile(file, 'utf8'));
  expect(written.inputs.inventory).toEqual({
    type: 'string',
    description: expect.any(String),
    'allowed-values': ['inventories/production/hosts.yml', 'inventories/staging/hosts.ini'],
  });
  expect(written.grains).toMatchObject({
    terraform: { spec: { source: { path: 'infra' }, outputs: ['address'] } },
    ansible: {
      'depends-on': ['terraform'],
      spec: {
        source: { path: 'playbooks/site.yml' },
        authentication: ['vault-stage'],
        'on-destroy': [{ source: { path: 'playbooks/teardown.yml' } }],
      },
    },
  });
  expect(stdout).toMatch(
    /leaves out.*backup\.yml[^]*vault_id: stage[^]*--input inventory=inventories\/staging\/hosts\.ini --credentials/,
  );
  expect((await grainyard('validate', '--strict', file)).code).toBe(0);

  expect((await init('--name', 'shop')).stderr).toContain('already a blueprint');
  expect((await init('playbooks/bakup.yml')).stderr).toContain('playbooks/backup.yml');
  expect((await init('playbooks/backup.yml', '--name', 'backup', '--json')).json().used[0]).toBe(
    'playbooks/backup.yml',
  );
});

test('validate finds a mistyped path in the working tree, and suggests the nearest', async () => {
  const { path } = await createRepository({
    ...files,
    'blueprints/it.yaml': blueprint({ grains: { it: ansibleGrain('playboks/site.yml') } }),
  });
  const { code, stdout } = await grainyard('validate', join(path, 'blueprints/it.yaml'));
  expect([code, stdout]).toEqual([1, expect.stringContaining('"playbooks/site.yml"')]);
});

const web = '[web]\nweb1\n';

test.for([
  [
    { 'inventories/aws/staging.ini': web, 'inventories/aws/production.ini': web },
    ['inventories/aws/production.ini', 'inventories/aws/staging.ini'],
  ],
  [{ 'inventories/staging/web.ini': web, 'inventories/staging/db.ini': web }, ['inventories/staging']],
  [
    { 'ansible.cfg': '[defaults]\ninventory=machines/\n', 'machines/web.ini': web, 'machines/db.ini': web },
    ['machines'],
  ],
  [{ hosts: 'web1\nweb2\n', 'uat.ini': web, 'tox.ini': '[tox]\n' }, ['hosts', 'uat.ini']],
  [{ 'hosts.example': web }, []],
])('the inventories of %j are %j', async ([more, inventories]) => {
  const { path } = await createRepository({
    'site.yml': play,
    'README.md': '$ANSIBLE_VAULT;1.1;AES256\n',
    ...more,
  });
  const found = (await grainyard('init', '--root', path, '--json')).json();
  expect(found.inventories).toEqual(inventories);
  expect([found.next.includes('web_hosts='), found.next.includes('--credentials')]).toEqual([
    inventories.length === 0,
    false,
  ]);
});

test('init passes over a destructive playbook, and asks when none is the main one', async () => {
  const repository = await createRepository({ 'decommission.yml': play, 'web.yml': play });
  expect((await grainyard('init', '--root', repository.path, '--json')).json().used).toEqual(['web.yml']);
  await repository.commit({ 'db.yml': play });
  expect((await grainyard('init', '--root', repository.path, '--name', 'other')).stderr).toContain(
    'clearly the main one',
  );
});
