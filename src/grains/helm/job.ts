import type { Source } from '../../blueprint/source.ts';
import type { JsonObject } from '../../json.ts';
import type { ClusterChoice } from '../cluster/spec.ts';
import type { AutoTag } from '../sdk/auto-tag.ts';
import type { Script as ShellCode } from '../sdk/bash/command.ts';
import type { Script } from '../sdk/script-spec.ts';

export interface HelmJob {
  cluster: ClusterChoice;
  env: Record<string, string>;
  /** From `command-arguments`. */
  args: string[];
  /** Absent for a teardown. */
  install?: Install;
}

export interface Install {
  chart: { source: Source } | PublishedChart;
  release?: string;
  values: Values;
  valuesFiles: Source[];
  commands: ShellCode[];
  scripts: Script[];
  autoTag?: AutoTag;
}

export interface PublishedChart {
  /** The address of a chart repository or a registry, or `artifactory/CREDENTIAL`. */
  store?: string;
  /** A name in the store, or else the chart's whole address. */
  path: string;
  /** A version or a range. */
  version?: string;
}

export interface Values {
  tree: JsonObject;
  /** `KEY=DIGITS` for `--set`. Helm reads a number in a file as a float, and would print a million as `1e+06`. */
  integers: string[];
}
