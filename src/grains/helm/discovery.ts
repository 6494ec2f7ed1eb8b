import { posix } from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';
import { clusterWiring } from '../cluster/wiring.ts';
import type { Asset, AssetInput, CommitFiles } from '../sdk/discovery.ts';
import { findSecrets, looksSecret } from '../sdk/secrets.ts';

const MOST_INPUTS = 40;
const DEEPEST = 3;
const KEY = /^[a-z][\w-]{0,39}$/i;

const chartSchema = z.object({
  name: z.string(),
  type: z.string().nullish(),
  dependencies: z.array(z.object({ name: z.string() })).nullish(),
});

/** Each folder with a Chart.yaml is a chart, unless it is a library or lies within another chart. */
export async function* discover(files: CommitFiles): AsyncGenerator<Asset> {
  const manifests = [...files.paths].filter(
    (path) =>
      posix.basename(path) === 'Chart.yaml' && !/(^|\/)\./.test(path) && !isSubchart(path, files.paths),
  );
  const charts = new Map<string, z.infer<typeof chartSchema>>();
  for await (const { path, text } of files.read(manifests)) {
    const chart = chartSchema.safeParse(parseLeniently(text)).data;
    if (chart && chart.type !== 'library') charts.set(posix.dirname(path), chart);
  }
  const inputs = new Map<string, AssetInput[]>();
  for await (const { path, text } of files.read(
    [...charts.keys()].map((folder) => posix.join(folder, 'values.yaml')),
  ))
    inputs.set(posix.dirname(path), inputsIn(parseLeniently(text), []));

  for (const [path, { dependencies }] of charts) {
    const all = (inputs.get(path) ?? []).toSorted((one, other) => depthOf(one) - depthOf(other));
    const isMissing = dependencies?.some(
      ({ name }) => !isVendored(posix.join(path, 'charts', name), files.paths),
    );
    const cluster = clusterWiring();
    yield {
      ...{ path, inputs: all.slice(0, MOST_INPUTS), outputs: [] },
      wiring: {
        inputs: cluster.inputs,
        spec: (templateOf) => ({
          ...cluster.spec(templateOf),
          ...(isMissing && { 'command-arguments': '--dependency-update' }),
        }),
      },
      ...(all.length > MOST_INPUTS && {
        note: `Only ${String(MOST_INPUTS)} of the chart's ${String(all.length)} simple values are inputs.`,
      }),
    };
  }
}

function isSubchart(manifest: string, paths: ReadonlySet<string>): boolean {
  const parent = posix.dirname(posix.dirname(manifest));
  return posix.basename(parent) === 'charts' && paths.has(posix.join(parent, '..', 'Chart.yaml'));
}

function isVendored(start: string, paths: ReadonlySet<string>): boolean {
  return (
    paths.has(`${start}/Chart.yaml`) ||
    [...paths].some((path) => path.startsWith(`${start}-`) && path.endsWith('.tgz'))
  );
}

function parseLeniently(text: string): unknown {
  try {
    return parse(text, { version: '1.1', uniqueKeys: false, logLevel: 'error' });
  } catch {
    return undefined;
  }
}

/** A default that `--set` would give another type, or that is secret, stays in the chart: an empty input passes nothing. */
function inputsIn(value: unknown, keys: string[]): AssetInput[] {
  const name = keys.join('.');
  if (typeof value === 'object') {
    const entries =
      value === null || Array.isArray(value) || keys.length === DEEPEST ? [] : Object.entries(value);
    return entries.flatMap(([key, item]) => (KEY.test(key) ? inputsIn(item, [...keys, key]) : []));
  }
  if (name === '') return [];
  if (typeof value === 'boolean')
    return [{ name, type: 'boolean', sensitive: false, fallback: { default: value } }];
  const text = typeof value === 'string' ? value : '';
  const sensitive = looksSecret(name) || findSecrets(text, false).length > 0;
  if (typeof value === 'number' && Number.isSafeInteger(value) && !sensitive)
    return [{ name, type: 'number', sensitive, fallback: { default: value } }];
  const staysInChart =
    sensitive || text.length > 200 || /^(|true|false|null|[-+]?\d+)$|\{[{%]|\n/i.test(text);
  return [{ name, type: 'string', sensitive, fallback: staysInChart ? 'unset' : { default: text } }];
}

function depthOf({ name }: AssetInput): number {
  return name.split('.').length;
}
