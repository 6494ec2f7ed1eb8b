import type { z } from 'zod';
import type { Ancestor } from '../../blueprint/kind-syntax.ts';
import type { Renderer } from '../../blueprint/renderer.ts';
import type { Source } from '../../blueprint/source.ts';
import { isJsonObject, type JsonObject } from '../../json.ts';
import { prepareAutoTag, type tagsSchema } from '../sdk/auto-tag.ts';
import type { Phase, Prepared } from '../sdk/kind.ts';
import type { TerraformJob } from '../terraform/job.ts';
import { prepare as prepareTerraform } from '../terraform/prepare.ts';
import type { TerraformSpec } from '../terraform/spec.ts';

export type TerragruntSpec = TerraformSpec & { ancestors?: Ancestor[]; tags?: z.infer<typeof tagsSchema> };

export interface TerragruntJob extends TerraformJob {
  /** The units of its repository that earlier grains have deployed, which `dependency` blocks may name. */
  deployedUnits: { path: string; outputs: JsonObject }[];
  isTagged: boolean;
}

export function prepare(
  spec: TerragruntSpec,
  phase: Phase,
  render: Renderer,
): Prepared<TerragruntJob> | undefined {
  const prepared = prepareTerraform('terraform', spec, phase, render);
  if (!prepared) return undefined;
  const deployedUnits = (spec.ancestors ?? []).flatMap((ancestor) => {
    const outputs = render.value(ancestor.outputs).data;
    // A skipped grain has none, and its source may not render.
    if (!isJsonObject(outputs) || Object.keys(outputs).length === 0) return [];
    const source = render.source(ancestor.source);
    return isSameRepository(source, prepared.job.source) ? [{ path: source.path, outputs }] : [];
  });
  const isTagged = prepareAutoTag(spec.tags, render) !== undefined;
  return { ...prepared, job: { ...prepared.job, deployedUnits, isTagged } };
}

function isSameRepository(one: Source, other: Source): boolean {
  return one.store === other.store && one.url === other.url;
}
