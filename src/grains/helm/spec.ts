import { z } from 'zod';
import {
  addProblem,
  entriesSchema,
  sourceSchema,
  type SourceSpec,
  textSchema,
  unsupported,
} from '../../blueprint/fields.ts';
import { clusterSchema } from '../cluster/spec.ts';
import { tagsSchema } from '../sdk/auto-tag.ts';
import type { Phase } from '../sdk/kind.ts';
import { hookWithOutputsSchema, oneOrList } from '../sdk/script-spec.ts';

export const CHART_STORE = /^((oci|https?):\/\/|artifactory\/)/i;

const chartFields = z.strictObject({
  store: textSchema.optional(),
  path: textSchema.optional(),
  branch: textSchema.optional(),
  tag: textSchema.optional(),
  commit: textSchema.optional(),
  'resource-type': z.literal('helm-chart').optional(),
  'chart-version': textSchema.optional(),
  'path-in-archive': unsupported('"path-in-archive"'),
});

export type ChartSpec = z.infer<typeof chartFields>;

const chartSchema = chartFields.superRefine((chart, context) => {
  const refuse = (key: string, message: string, hint: string): void => {
    addProblem(context, { code: 'invalid_value', message, hint }, [key]);
  };
  if (isPublished(chart)) {
    if (!chart.path)
      addProblem(context, { code: 'missing_key', message: 'A published chart needs a "path".' }, ['path']);
    for (const key of (['branch', 'tag', 'commit'] as const).filter((each) => chart[each]))
      refuse(key, `A published chart has no "${key}".`, 'Choose its version with "chart-version".');
    return;
  }
  if (chart['chart-version']) {
    const hint =
      'Use "tag" or "commit". If a template gives the address of a registry, add "resource-type: helm-chart".';
    refuse('chart-version', 'A chart in a git repository has no "chart-version".', hint);
  }
  for (const issue of sourceSchema.safeParse(gitFieldsOf(chart)).error?.issues ?? [])
    context.addIssue({ ...issue });
});

export const specSchema = clusterSchema.extend({
  source: chartSchema,
  release: textSchema.optional(),
  inputs: entriesSchema,
  'env-vars': entriesSchema,
  'values-files': oneOrList(z.strictObject({ source: sourceSchema })).optional(),
  commands: oneOrList(textSchema.nullable()).optional(),
  'command-arguments': textSchema.optional(),
  scripts: z.strictObject({ 'post-helm-install': hookWithOutputsSchema.optional() }).optional(),
  tags: tagsSchema.optional(),
  mode: z.literal('managed').optional(),
});

export type HelmSpec = z.infer<typeof specSchema>;

/** Whether it is in a chart repository or a registry, and not in git. Sources are pinned before any is rendered. */
export function isPublished({ store = '', path = '', 'resource-type': type }: ChartSpec): boolean {
  const isArchive = /^https?:\/\/.*\.tgz$/i.test(path) && !/\.git\/|\/(blob|raw)\/|[^:]\/\//.test(path);
  return type !== undefined || isArchive || /^oci:\/\//i.test(path) || CHART_STORE.test(store);
}

export function gitSourceOf(chart: ChartSpec): SourceSpec {
  return sourceSchema.parse(gitFieldsOf(chart));
}

/** Teardown needs no files, since the cluster holds the release. */
export function sourcesOf(spec: HelmSpec, phase: Phase): SourceSpec[] {
  if (phase === 'destroy') return [];
  const others = [...(spec['values-files'] ?? []), ...(spec.scripts?.['post-helm-install'] ?? [])];
  return [
    ...(isPublished(spec.source) ? [] : [gitSourceOf(spec.source)]),
    ...others.map(({ source }) => source),
  ];
}

function gitFieldsOf(chart: ChartSpec): object {
  return Object.fromEntries(
    Object.entries(chart).filter(([key]) => /^(store|path|branch|tag|commit)$/.test(key)),
  );
}
