import { ANSIBLE_WITH_PARAMIKO, chooseAnsible, TESTED_ANSIBLES } from './setup/ansible.js';
import { ensureChromium } from './setup/chromium.js';
import { become, packageBin } from './setup/commands.js';
import { GIT_LFS } from './setup/git-lfs.js';
import { HELM_3, KUBERNETES } from './setup/kubernetes.js';
import { MOTO } from './setup/moto.js';
import { OPA } from './setup/opa.js';
import { ensureBuild } from './setup/outputs.js';
import { POSTGRES_CLIENT } from './setup/postgres.js';
import { SSH_SERVER } from './setup/sshd.js';
import { SUDO } from './setup/sudo.js';
import { TERRAGRUNT, TESTED_TERRAFORMS } from './setup/terraform.js';
import { ensureTool } from './setup/tools.js';

// Tests that start the command line use the build, which loads several times faster.
ensureBuild();

// The second pass also uses the first releases: see test/support/tools.ts.
const releases = process.env.SUITE === 'second-releases' ? 2 : 1;
const tools = [
  chooseAnsible(process.env.ANSIBLE ?? '2.20'),
  ...(releases === 2 ? TESTED_ANSIBLES : []),
  ...TESTED_TERRAFORMS.slice(0, releases),
  TERRAGRUNT,
  SSH_SERVER,
  POSTGRES_CLIENT,
  GIT_LFS,
  OPA,
  MOTO,
  SUDO,
  ANSIBLE_WITH_PARAMIKO,
  KUBERNETES,
  ...(releases === 2 ? [HELM_3] : []),
];
for (const tool of tools) {
  if (!ensureTool(tool))
    reportMissing(`.tools/${tool.directory} could not be installed from ${tool.sources.join(' or ')}`);
}
if (!ensureChromium()) reportMissing('Chromium is not on PATH, and could not be installed with apt');
await become(packageBin('vitest'), ['run', ...process.argv.slice(2)]);

/**
 * CI stops here. Elsewhere the tests that do not need the tool are still worth running.
 * @param {string} problem
 */
function reportMissing(problem) {
  console.error(`${problem}. The tests that need it will fail.`);
  if (process.env.CI) process.exit(1);
}
