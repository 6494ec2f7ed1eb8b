import type { Source } from '../../blueprint/source.ts';
import type { JsonObject } from '../../json.ts';
import type { ShellCommand } from '../sdk/bash/command.ts';

export interface ShellJob {
  files: Source[];
  /** For `GRAINYARD_INPUTS_FILE`. */
  inputs: JsonObject;
  env: Record<string, string>;
  commands: ShellCommand[];
}
