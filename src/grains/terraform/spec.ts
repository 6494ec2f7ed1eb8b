import { z } from 'zod';
import {
  entriesSchema,
  jsonSchema,
  sourceSchema,
  type SourceSpec,
  textSchema,
} from '../../blueprint/fields.ts';
import { isJsonObject } from '../../json.ts';
import type { Phase } from '../sdk/kind.ts';
import { hookSchema, oneOrList, type ScriptSpec } from '../sdk/script-spec.ts';
import { backendSchema } from './backend.ts';

export const MODES = ['managed', 'no-termination'];

const providerSchema = z.strictObject({
  name: z.string().regex(/^[a-z][\w-]*$/i, 'it must be the local name of a provider, such as aws'),
  source: textSchema.optional(),
  version: textSchema.optional(),
  attributes: jsonSchema.refine(isJsonObject, { error: 'expected a map' }).optional(),
});

const versionSchema = textSchema.refine((text) => /\{[{%]/.test(text) || !/[<>=~^*,]/.test(text), {
  error: 'ranges are not supported; give one version, such as 1.5.7, or 1.5 for the newest 1.5.x',
});

const hooks = hookSchema.optional();

export const specSchema = z.strictObject({
  source: sourceSchema,
  version: versionSchema.optional(),
  inputs: entriesSchema,
  'env-vars': entriesSchema,
  'tfvars-files': oneOrList(z.strictObject({ source: sourceSchema })).optional(),
  scripts: z
    .strictObject({
      'pre-tf-init': hooks,
      'post-tf-plan': hooks,
      'pre-tf-destroy': hooks,
      'pre-tofu-init': hooks,
      'post-tofu-plan': hooks,
      'pre-tofu-destroy': hooks,
    })
    .optional(),
  'target-resource': oneOrList(textSchema).optional(),
  mode: choiceOf(MODES).optional(),
  'auto-approve': choiceOf(['true', 'false']).optional(),
  'provider-overrides': oneOrList(providerSchema).optional(),
  backend: backendSchema.optional(),
  'shared-state': choiceOf(['true', 'false']).optional(),
});

export type TerraformSpec = z.infer<typeof specSchema>;
export type ProviderSpec = z.infer<typeof providerSchema>;

export type Hooks<Script> = Record<'preInit' | 'postPlan' | 'preDestroy', Script[]>;

/** Destroy needs an init too, so `pre-tf-init` runs in both phases. */
export function hooksOf({ scripts = {} }: TerraformSpec, phase: Phase): Hooks<ScriptSpec> {
  const of = (when: Phase, ...names: (keyof typeof scripts)[]): ScriptSpec[] =>
    when === phase ? names.flatMap((name) => scripts[name] ?? []) : [];
  return {
    preInit: of(phase, 'pre-tf-init', 'pre-tofu-init'),
    postPlan: of('deploy', 'post-tf-plan', 'post-tofu-plan'),
    preDestroy: of('destroy', 'pre-tf-destroy', 'pre-tofu-destroy'),
  };
}

export function sourcesOf(spec: TerraformSpec, phase: Phase): SourceSpec[] {
  const scripts = Object.values(hooksOf(spec, phase)).flat();
  return [spec, ...(spec['tfvars-files'] ?? []), ...scripts].map(({ source }) => source);
}

/** What a template gives is checked once it is rendered. */
function choiceOf(choices: string[]): z.ZodType<string> {
  return textSchema.refine((text) => choices.includes(text.toLowerCase()) || /\{[{%]/.test(text), {
    error: `expected ${choices.join(' or ')}`,
  });
}
