import { z } from 'zod';
import { addProblem, entriesSchema, sourceSchema, type SourceSpec } from '../../blueprint/fields.ts';
import { clusterSchema } from '../cluster/spec.ts';
import { tagsSchema } from '../sdk/auto-tag.ts';
import type { Phase } from '../sdk/kind.ts';
import { hookWithOutputsSchema } from '../sdk/script-spec.ts';

export const HOOK = 'post-kubernetes-install';

export const specSchema = clusterSchema
  .extend({
    source: sourceSchema.optional(),
    sources: z.array(sourceSchema).optional(),
    'env-vars': entriesSchema,
    tags: tagsSchema.optional(),
    mode: z.literal('managed').optional(),
    scripts: z.strictObject({ [HOOK]: hookWithOutputsSchema.optional() }).optional(),
  })
  .superRefine((spec, context) => {
    if (manifestsOf(spec).length > 0) return;
    const message = 'A kubernetes grain needs a "source", or a list of "sources".';
    addProblem(context, { code: 'missing_key', message }, ['source']);
  });

export type KubernetesSpec = z.infer<typeof specSchema>;

export function manifestsOf(spec: { source?: SourceSpec; sources?: SourceSpec[] }): SourceSpec[] {
  return [...(spec.source ? [spec.source] : []), ...(spec.sources ?? [])];
}

/** Teardown goes by the record of the deploys, and reads no file. */
export function sourcesOf(spec: KubernetesSpec, phase: Phase): SourceSpec[] {
  const scripts = spec.scripts?.[HOOK] ?? [];
  return phase === 'deploy' ? [...manifestsOf(spec), ...scripts.map(({ source }) => source)] : [];
}
