import { z } from 'zod';
import {
  entriesSchema,
  jsonSchema,
  sourceSchema,
  type SourceSpec,
  textSchema,
  unsupported,
} from '../../blueprint/fields.ts';
import { isJsonObject } from '../../json.ts';
import type { Phase } from '../sdk/kind.ts';
import { hookWithOutputsSchema, oneOrList, type ScriptSpec } from '../sdk/script-spec.ts';

const stepSchema = z.strictObject({
  source: sourceSchema,
  inputs: entriesSchema,
  'env-vars': entriesSchema,
  'inventory-file': jsonSchema
    .refine((value) => isJsonObject(value) || (typeof value === 'string' && value.includes('{{')), {
      error: 'expected a map of groups, such as "all: { hosts: { web1: } }", not a list or a file name',
    })
    .optional(),
  'command-arguments': textSchema.optional(),
  scripts: z.strictObject({ 'pre-ansible-run': hookWithOutputsSchema.optional() }).nullish(),
  authentication: unsupported('"authentication"'),
  'workspace-directories': unsupported('"workspace-directories"'),
});

export const specSchema = stepSchema.extend({
  'built-in': z.boolean().optional(),
  /** All of them, or those of the grains with these paths. */
  'environment-hosts': z
    .union([z.boolean(), z.string().min(1), z.array(textSchema).min(1)], {
      error: "expected true, a grain's name, or a list of grains",
    })
    .optional(),
  'on-destroy': oneOrList(stepSchema).optional(),
  actions: z.record(z.string(), stepSchema).optional(),
});

export type AnsibleSpec = z.infer<typeof specSchema>;
export type StepSpec = z.infer<typeof stepSchema>;

/** The playbooks of a phase, in order. */
export function stepsOf(spec: AnsibleSpec, phase: Phase): StepSpec[] {
  return phase === 'deploy' ? [spec] : (spec['on-destroy'] ?? []);
}

/** The playbook of the named action, or those of all. */
export function stepsOfActions({ actions = {} }: AnsibleSpec, only?: string): StepSpec[] {
  return Object.entries(actions).flatMap(([name, step]) => (name === (only ?? name) ? [step] : []));
}

export function scriptsOf(step: StepSpec): ScriptSpec[] {
  return step.scripts?.['pre-ansible-run'] ?? [];
}

export function sourcesOf(spec: AnsibleSpec, phase: Phase): SourceSpec[] {
  const steps = stepsOf(spec, phase);
  // A teardown may need the deploy's inventory.
  return sourcesOfSteps(phase === 'destroy' && steps.length > 0 ? [...steps, spec] : steps);
}

export function sourcesOfSteps(steps: StepSpec[]): SourceSpec[] {
  return steps.flatMap((step) => [step, ...scriptsOf(step)].map(({ source }) => source));
}
