import { ANSIBLE_RUNNER, MITOGEN, TESTED_ANSIBLES } from './setup/ansible.js';
import { ensureChromium } from './setup/chromium.js';
import { ensureBuild } from './setup/outputs.js';
import { SSH_SERVER } from './setup/sshd.js';
import { SUDO } from './setup/sudo.js';
import { ensureTool } from './setup/tools.js';

ensureBuild();
for (const tool of [...TESTED_ANSIBLES, SSH_SERVER, SUDO, ANSIBLE_RUNNER, MITOGEN].filter(
  (tool) => !ensureTool(tool),
)) {
  console.error(`Measuring without ${tool.directory}, which could not be installed.`);
}
if (!ensureChromium()) console.error('The row "portal" needs Chromium, which could not be installed.');
(await import('tsx/esm/api')).register();
await import('../bench/main.ts');
