import { writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { ansibleGrain, blueprint, type connectTo } from '../support/client.ts';
import { temporaryFolder } from '../support/grain.ts';
import { makeKey, startSshd } from '../support/sshd.ts';
import { terraform } from '../support/tools.ts';

export const VAULT_PASSWORD = 'open the shop vault';
export const DATABASE_PASSWORD = 'canary-of-the-vault';

const network = `
  variable "name" { type = string }
  resource "terraform_data" "network" {
    input = var.name
    provisioner "local-exec" {
      when    = destroy
      command = "echo removed the network \${self.input}"
    }
  }
  output "id" { value = terraform_data.network.id }`;

/** The ports come from the agent's environment, so that a stored copy of the repository finds a later test's hosts. */
function inventory(host: string, variable: string) {
  const vars = { ansible_host: '127.0.0.1', ansible_port: `{{ lookup('env', '${variable}') }}` };
  return stringify({ web: { hosts: { [host]: vars } } });
}

function play(task: object) {
  return stringify([{ hosts: 'web', gather_facts: false, tasks: [task] }]);
}

async function encrypt(text: string) {
  const passwordFile = join(await temporaryFolder(), 'password');
  await writeFile(passwordFile, VAULT_PASSWORD);
  const options = ['encrypt', '--vault-password-file', passwordFile, '--output', '-'];
  return (await execa('ansible-vault', options, { input: text, stderr: 'ignore' })).stdout;
}

/** A repository as teams have them. Its `ansible.cfg` points at production, and its blueprint deploys to staging. */
export async function shopFiles() {
  const vault = await encrypt(`database_password: ${DATABASE_PASSWORD}\ndatabase_user: app\n`);
  const content = '{{ release }} {{ network }} {{ database_user }}:{{ database_password }}\n';
  const web = {
    authentication: ['deploy-key'],
    inputs: { release: '{{ .inputs.release }}', network: '{{ .grains.network.outputs.id }}' },
    'env-vars': [{ SHOP_VAULT: '{{ .params.vault }}' }],
    'command-arguments': '-i inventories/staging --diff',
    'on-destroy': { source: { path: 'playbooks/remove.yml' } },
  };
  return {
    'ansible.cfg': '[defaults]\ninventory = inventories/prod\nvault_password_file = vault-password.sh\n',
    'vault-password.sh': '#!/bin/sh\necho "$SHOP_VAULT"\n',
    'inventories/staging/hosts.yml': inventory('staging1', 'STAGING_PORT'),
    'inventories/staging/group_vars/web/vault.yml': vault,
    'inventories/prod/hosts.yml': inventory('prod1', 'PRODUCTION_PORT'),
    'inventories/prod/group_vars/web/vault.yml': vault,
    'playbooks/app.yml': play({ copy: { content, dest: '~/shop.conf', mode: '0600' } }),
    'playbooks/remove.yml': play({ file: { path: '~/shop.conf', state: 'absent' } }),
    'modules/network/main.tf': network,
    'blueprints/shop.yaml': blueprint({
      inputs: { release: { default: 'v1' } },
      outputs: { network: { value: '{{ .grains.network.outputs.id }}' } },
      grains: {
        network: {
          kind: 'terraform',
          spec: { source: { path: 'modules/network' }, inputs: { name: 'shop' } },
        },
        web: ansibleGrain('playbooks/app.yml', web, 'network'),
      },
    }),
  };
}

/** Both hosts accept the key, so that only Grainyard's choice of hosts keeps a run from production. */
export async function startShopHosts() {
  const key = await makeKey();
  const [staging, production] = await Promise.all([startSshd('staging', key), startSshd('production', key)]);
  const ports = { STAGING_PORT: String(staging.port), PRODUCTION_PORT: String(production.port) };
  const PATH = [terraform.bin, process.env.PATH].join(delimiter);
  return {
    staging,
    production,
    login: { cloud_type: 'ssh', credential_data: { username: 'deploy', private_key: key.privateKey } },
    agent: { env: { ...process.env, ...ports, PATH }, passEnv: Object.keys(ports) },
  };
}

export async function storeShopSettings(client: ReturnType<typeof connectTo>, space: string, login: object) {
  await client.call('POST', `${space}/settings/credentialstore`, { name: 'deploy-key', ...login });
  await client.call('POST', `${space}/settings/parameters`, {
    name: 'vault',
    value: VAULT_PASSWORD,
    sensitive: true,
  });
}
