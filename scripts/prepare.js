// npm runs this before it packs the package, which includes installing it from git. It also runs it after installing
// a clone's own dependencies, where each script builds what it needs later.
import { realpathSync } from 'node:fs';
import { root } from './setup/commands.js';
import { ensureBuild } from './setup/outputs.js';

const {
  npm_command: command = '',
  npm_config_local_prefix: project,
  npm_config_global: global,
} = process.env;
const isOwnInstall =
  ['ci', 'install'].includes(command) && !global && project !== undefined && realpathSync(project) === root;

if (!isOwnInstall) ensureBuild();
