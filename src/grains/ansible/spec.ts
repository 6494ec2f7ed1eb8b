import { z } from 'zod';
import { entriesSchema, jsonSchema, sourceSchema, type SourceSpec, textSchema, unsupported } from '../../blueprint/fields.ts';
import { isJsonObject } from '../../json.ts';
import type { Phase } from '../kind.ts';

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
  scripts: unsupported('"scripts"'),
  authentication: unsupported('"authentication"'),
  'workspace-directories': unsupported('"workspace-directories"'),
});

/** One step or a list. A union would blur the issues into one, and wrapping a lone step would shift their paths. */
const stepsSchema = jsonSchema.transform((value, context) => {
  const result = (Array.isArray(value) ? z.array(stepSchema) : stepSchema).safeParse(value, {
    reportInput: true,
  });
  if (result.success) return [result.data].flat();
  for (const issue of result.error.issues) context.addIssue({ ...issue });
  return z.NEVER;
});

export const specSchema = stepSchema.extend({ 'on-destroy': stepsSchema.optional() });

export type AnsibleSpec = z.infer<typeof specSchema>;
export type StepSpec = z.infer<typeof stepSchema>;

/** The playbooks of a phase, in order. */
export function stepsOf(spec: AnsibleSpec, phase: Phase): StepSpec[] {
  if (phase === 'deploy') return [spec];
  return (spec['on-destroy'] ?? []).map((step) => ({
    ...step,
    'env-vars': [...spec['env-vars'], ...step['env-vars']],
  }));
}

export function sourcesOf(spec: AnsibleSpec, phase: Phase): SourceSpec[] {
  return stepsOf(spec, phase).map((step) => step.source);
}
