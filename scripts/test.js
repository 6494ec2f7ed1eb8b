import { ANSIBLE_WITH_PARAMIKO, ensureAnsible, TESTED_ANSIBLES } from './setup/ansible.js';
import { ensureChromium } from './setup/chromium.js';
import { become, packageBin } from './setup/commands.js';
import { GIT_LFS } from './setup/git-lfs.js';
import { ensureBuild } from './setup/outputs.js';
import { POSTGRES_CLIENT } from './setup/postgres.js';
import { SSH_SERVER } from './setup/sshd.js';
import { SUDO } from './setup/sudo.js';
import { TESTED_TERRAFORMS } from './setup/terraform.js';
import { ensureTool } from './setup/tools.js';

// Tests that start the command line use the build, which loads several times faster.
ensureBuild();
const missing = TESTED_ANSIBLES.filter((tool) => !ensureTool(tool));
if (missing.length > 0) {
  const versions = missing.map(({ version }) => version).join(' and ');
  if (process.env.CI) {
    console.error(`CI must test with ansible-core ${versions}, which could not be installed.`);
    process.exit(1);
  }
  console.error(`Testing without ansible-core ${versions}, which could not be installed.`);
  if (!ensureAnsible()) process.exit(1);
}
if (!ensureTool(SSH_SERVER)) {
  console.error('The SSH tests will fail: their sshd could not be installed with apt or from conda-forge.');
  if (process.env.CI) process.exit(1);
}
for (const tool of [...TESTED_TERRAFORMS, POSTGRES_CLIENT, GIT_LFS, SUDO, ANSIBLE_WITH_PARAMIKO].filter(
  (tool) => !ensureTool(tool),
)) {
  console.error(
    `The tests of ${tool.name} cannot run: it could not be installed from ${tool.sources.join(' or ')}.`,
  );
  if (process.env.CI) process.exit(1);
}
if (!ensureChromium()) {
  console.error(
    "The portal's browser tests cannot run: Chromium is not on PATH, and could not be installed with apt.",
  );
  if (process.env.CI) process.exit(1);
}
await become(packageBin('vitest'), ['run', ...process.argv.slice(2)]);
