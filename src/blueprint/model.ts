import type { Json, JsonObject } from '../json.ts';
import type { CronSchedule } from './cron.ts';
import type { Selector } from './selector.ts';
import type { SharedSpec } from './shared-spec.ts';
import type { WorkflowDefinition } from './workflow.ts';

/** A checked blueprint: plain JSON, with older spellings gone and templates still unrendered. */
export interface Blueprint {
  description?: string;
  displayName?: string;
  /** Present in an environment file. */
  environment?: EnvironmentSettings;
  inputs: InputDefinition[];
  outputs: OutputDefinition[];
  /** In file order. */
  grains: GrainDefinition[];
  /** Every parameter that its templates read, in lower case. */
  parameters: string[];
  /** Values are templates that may read inputs, parameters and attributes. */
  labels: LabelDefinition[];
  /** The other environments that it reads. Absent when there are none. */
  references?: ReferenceDefinition[];
  /** Absent when it has none of the keys. */
  presentation?: Presentation;
  /** Present when it is a workflow. */
  workflow?: WorkflowDefinition;
}

export interface LabelDefinition {
  key: string;
  value: string;
}

export interface ReferenceDefinition {
  name: string;
  /** Narrows the environments that a launch may give. */
  selector?: Selector;
}

/** How a portal shows a blueprint. Nothing in it changes what is deployed. */
export interface Presentation {
  /** A path in the blueprint's repository. */
  icon?: string;
  /** Markdown, or the file that holds it. */
  instructions?: { text: string } | { store?: string; path: string };
  sections: FormSection[];
}

/** What an environment file says of its one environment. */
export interface EnvironmentSettings {
  name: string;
  isActive: boolean;
  /** In lower case. */
  ownerEmail: string;
  description?: string;
  /** The spaces in which the file may be registered. With none, any. */
  spaces: string[];
  tags: { key: string; value: string }[];
  labels: { key: string; value: string }[];
  /** The environment that each of its `env_references` means. */
  references: Record<string, string>;
  collaborators: string[];
  collaboratorGroups: string[];
  /** The collaborators who may look but not operate. */
  viewers: string[];
  viewerGroups: string[];
  allSpaceMembers: boolean;
  /** ISO 8601. */
  duration?: string;
  /** An update may destroy grains without a review. */
  approvesRemoval: boolean;
  /** Sources in the file's own repository that name no ref stay at this commit. */
  commit?: string;
}

export interface FormSection {
  name?: string;
  category?: string;
  description?: string;
  isOpen: boolean;
  /** `visible` is a template that reads inputs, and gives true or false. */
  inputs: { name: string; visible?: string }[];
}

export type InputType =
  | 'string'
  | 'list'
  | 'dict'
  | 'number'
  | 'boolean'
  | 'agent'
  | 'parameter'
  | 'credentials'
  | 'input-source'
  | 'file';

export interface InputDefinition {
  name: string;
  type: InputType;
  description?: string;
  default?: Json;
  /** It was written with `!unsafe`, so it stays text as a supplied value does. */
  isDefaultText?: true;
  /** It has `optional: false`. */
  refusesEmpty?: true;
  allowedValues: string[];
  /** The same with their types, for a list that allows more than text. */
  allowedItems?: Json[];
  /** For type `number`, in digits. */
  min?: string;
  max?: string;
  /** It may read other inputs, and so may `validationDescription` and `parameterName`. */
  pattern?: string;
  validationDescription?: string;
  sensitive: boolean;
  style?: string;
  /** For type `parameter`: the parameter whose comma-separated value lists the choices. */
  parameterName?: string;
  /** Those under `depends-on`, and those that its templates read. Absent when there are none. */
  dependsOn?: string[];
  /** For type `input-source`. */
  source?: SourceUse;
  /** For type `file`. */
  fileLimits?: FileLimits;
}

export interface SourceUse {
  name: string;
  /** Templates that replace fields of the source. They may read inputs, parameters and `value`, the search text. */
  overrides: { field: string; template: string }[];
  isSearchable: boolean;
}

export interface FileLimits {
  /** Of each file. */
  maxMegabytes?: number;
  maxFiles?: number;
  /** Endings in lower case, without the first dot. With none, any. */
  formats: string[];
}

export interface OutputDefinition {
  name: string;
  /** A template, or a list or map that holds templates. */
  value: Json;
  kind?: string;
  quick: boolean;
  sensitive: boolean;
  reads: Reads;
}

export interface GrainDefinition {
  name: string;
  kind: string;
  dependsOn: string[];
  /** A template for the agent's name. */
  agent?: string;
  /** A template for the image of its runs' pods. */
  image?: string;
  /** The keys under `agent` and `agent.kubernetes` that place those pods. */
  placement?: JsonObject;
  /** What the kind's schema made of `spec`. */
  spec: JsonObject;
  shared: SharedSpec;
  /** Absent when it has none. What each one runs is in `spec`. */
  actions?: ActionDefinition[];
  /** For the environment, once its deploy has finished. Keys and values are templates. */
  envLabels?: Record<'onSuccess' | 'onFailure', LabelDefinition[]>;
  /** What all its templates read, for deploy, destroy and actions. `grains` never lists the grain itself. */
  reads: Reads;
  /** The names under `spec.outputs`. */
  declaredOutputs: string[];
  /** Outputs that a later grain or a blueprint output cannot do without. */
  requiredOutputs: string[];
  /** Outputs that a blueprint output declared sensitive is made from. */
  sensitiveOutputs: string[];
  /** Where it starts in the file. */
  line: number;
}

/** Something that can be run against a deployed grain, such as a backup. */
export interface ActionDefinition {
  name: string;
  description?: string;
  parameters: InputDefinition[];
  /** In place of the grain's. */
  timeout?: string;
  schedule?: CronSchedule;
}

/** The names that templates read. A template that takes `.inputs` whole reads every input. */
export interface Reads {
  inputs: string[];
  /** In lower case. */
  params: string[];
  grains: string[];
  /** The outputs of those grains, and the commands whose `output` is read. Absent when any may be read. */
  outputs?: string[];
  references?: ReferenceRead[];
}

export interface ReferenceRead {
  name: string;
  /** The name of that reference in the top blueprint, which may have passed it to a nested one. */
  from: string;
  /** Absent when any may be read. */
  output?: string;
  isRequired: boolean;
}

/** What lists show of a blueprint: as much as could be read, even when it has errors. */
export interface Outline {
  description?: string;
  displayName?: string;
  hasIcon?: true;
  workflow?: WorkflowDefinition;
  references?: ReferenceDefinition[];
  inputs: InputDefinition[];
  outputs: Pick<OutputDefinition, 'name' | 'value' | 'kind' | 'quick'>[];
  grains: Pick<GrainDefinition, 'name' | 'kind'>[];
}

/** Something outside the file that it names, and that must exist at launch. The name is as it was written. */
export interface Mention {
  type: 'repository' | 'parameter' | 'credential' | 'agent';
  name: string;
  line: number;
  column: number;
}
