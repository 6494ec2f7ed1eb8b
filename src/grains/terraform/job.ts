import type { Source } from '../../blueprint/source.ts';
import type { JsonObject } from '../../json.ts';
import type { Script } from '../sdk/script-spec.ts';
import type { Backend } from './backend.ts';
import type { Hooks } from './spec.ts';

export type Program = 'terraform' | 'tofu';

export interface TerraformJob {
  /** The one that the grain's kind asks for. */
  program: Program;
  version?: string;
  source: Source;
  /** As rendered. Whether text is read as JSON depends on the module's variables. */
  inputs: JsonObject;
  /** The inputs that the author put in double quotes. */
  quoted?: string[];
  varFiles: Source[];
  env: Record<string, string>;
  hooks: Hooks<Script>;
  targets: string[];
  providers: ProviderOverride[];
  backend?: Backend;
  isStateShared?: true;
}

export interface ProviderOverride {
  name: string;
  requirement: { source?: string; version?: string };
  /** In Terraform's JSON syntax, with supplied text escaped. */
  attributes: JsonObject;
}
