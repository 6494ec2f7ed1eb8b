import { existsSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { TESTED_ANSIBLES } from '../../scripts/setup/ansible.js';

const tools = fileURLToPath(new URL('../../.tools', import.meta.url));

/** `npm test` uses ansible-core 2.20 and Terraform. `SUITE=second-releases npm test` uses 2.14 and OpenTofu. */
export const isSecondPass = process.env.SUITE === 'second-releases';

/** How a test server's agent reaches it. `TRANSPORT=http npm test` runs any test with the other. */
export const transport = process.env.TRANSPORT ?? (isSecondPass ? 'http' : 'in-process');

/** The path of a file in `.tools`. Throws if it is missing, so that the test fails and says how to get it. */
export function requireTool(file: string, command = 'npm test'): string {
  const found = path.join(tools, file);
  if (existsSync(found)) return found;
  throw new Error(
    `.tools/${file} is missing. "${command}" installs it with pip, apt or micromamba, and prints why if it cannot.`,
  );
}

const SECOND_PASS = 'SUITE=second-releases npm test';

function ansibleRelease(version: string) {
  return {
    version,
    /** A directory. */
    get bin() {
      return path.dirname(
        requireTool(`ansible-${version}/bin/ansible-playbook`, `ANSIBLE=${version} npm test`),
      );
    },
  };
}

function terraformRelease(kind: string, program: string, registry: string, command?: string) {
  return {
    kind,
    program,
    registry,
    /** A directory. */
    get bin() {
      return path.dirname(requireTool(`${kind}/bin/${program}`, command));
    },
  };
}

/** `ANSIBLE=2.17 npm test` runs any test with another release. */
export const defaultAnsible = ansibleRelease(process.env.ANSIBLE ?? '2.20');
export const terraform = terraformRelease('terraform', 'terraform', 'registry.terraform.io');
export const opentofu = terraformRelease('opentofu', 'tofu', 'registry.opentofu.org', SECOND_PASS);

/** Every tested release, oldest first. */
export const ansibleVersions = TESTED_ANSIBLES.map(({ version }) =>
  ansibleRelease(String(version)),
).reverse();

// A test that depends on the release runs over one of these lists, and must have `$version`, `$kind`, `$program` or
// `Helm $major` in its title. That is how vitest.config.ts selects the tests of the second pass.
export const ansiblesInPass = [isSecondPass ? ansibleRelease('2.14') : defaultAnsible];
export const terraformsInPass = [isSecondPass ? opentofu : terraform];
export const helmsInPass = [
  {
    major: isSecondPass ? 3 : 4,
    /** A directory. */
    get bin() {
      return path.dirname(
        isSecondPass ? requireTool('helm-3/bin/helm', SECOND_PASS) : requireTool('kubernetes/bin/helm'),
      );
    },
  },
];

const pathWith = (...names: string[]) =>
  [...names.map((name) => path.join(tools, name, 'bin')), process.env.PATH].join(path.delimiter);

export const pathWithAnsible = pathWith(`ansible-${defaultAnsible.version}`);
export const pathWithTerraform = pathWith(...terraformsInPass.map(({ kind }) => kind));

/** A list of directories, for PATH. */
export const terragruntWith = (tool: { bin: string }) =>
  [tool.bin, path.dirname(requireTool('terragrunt/bin/terragrunt'))].join(path.delimiter);

/** Holds `VERSION/PLATFORM/` with the provider's program. */
export const localProvider = () => requireTool('terraform/plugins/registry.terraform.io/hashicorp/local');

/** The directory with `pg_dump` and `pg_restore`. */
export const postgresClient = path.join(tools, 'postgresql/bin');

/** Puts OPA on this process's PATH, where a test server in it looks. */
export function useOpa(): void {
  process.env.PATH = [path.dirname(requireTool('opa/bin/opa')), process.env.PATH].join(path.delimiter);
}
