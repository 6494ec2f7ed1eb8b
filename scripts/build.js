import { ensureBuild } from './setup/outputs.js';

ensureBuild();
