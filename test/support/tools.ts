import { existsSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const tools = fileURLToPath(new URL('../../.tools', import.meta.url));

/** The oldest and newest supported ansible-core, as far as `npm test` could install them. `bin` is a directory. */
export const ansibleVersions: { version: '2.14' | '2.20'; bin: string }[] = (['2.14', '2.20'] as const)
  .map((version) => ({ version, bin: path.join(tools, `ansible-${version}`, 'bin') }))
  .filter(({ bin }) => existsSync(path.join(bin, 'ansible-playbook')));

export const pathWithAnsible = [ansibleVersions.at(-1)?.bin, process.env.PATH]
  .filter(Boolean)
  .join(path.delimiter);

/** Terraform and OpenTofu, as far as `npm test` could install them. `bin` is a directory. */
export const terraforms = (
  [
    { kind: 'terraform', program: 'terraform', registry: 'registry.terraform.io' },
    { kind: 'opentofu', program: 'tofu', registry: 'registry.opentofu.org' },
  ] as const
)
  .map((tool) => ({ ...tool, bin: path.join(tools, tool.kind, 'bin') }))
  .filter(({ bin, program }) => existsSync(path.join(bin, program)));

export const pathWithTerraform = [...terraforms.map(({ bin }) => bin), process.env.PATH].join(path.delimiter);

/** Holds `VERSION/PLATFORM/` with the provider's program. */
export const localProvider = path.join(tools, 'terraform/plugins/registry.terraform.io/hashicorp/local');

/** The directory with `pg_dump` and `pg_restore`, if `npm test` could install them. */
export const postgresClient = [path.join(tools, 'postgresql/bin')].find((bin) => existsSync(bin));

export const gitLfs = [path.join(tools, 'git-lfs/bin/git-lfs')].find((file) => existsSync(file));

/** The `usr` of Debian's sudo. Only root can run it. */
export const sudoFiles = [path.join(tools, 'sudo/debian/usr')].find(
  (usr) => existsSync(usr) && process.getuid?.() === 0,
);

/** The directory with an Ansible that has paramiko. */
export const withParamiko = [path.join(tools, 'paramiko/bin')].find((bin) => existsSync(bin));
