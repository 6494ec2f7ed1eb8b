import type { JsonObject } from '../../json.ts';
import type { Graph } from '../graph.ts';
import type { Reads } from '../model.ts';
import type { TemplateChecker } from './check-templates.ts';
import type { GrainDraft } from './read-grain.ts';

/** The `Ancestor`s of a grain whose kind has `readsAncestors`, and what their templates read. */
export function readAncestors(
  draft: GrainDraft,
  drafts: ReadonlyMap<string, GrainDraft>,
  graph: Graph,
  templates: TemplateChecker,
): { ancestors: JsonObject[]; reads: Reads } {
  const found = [...drafts.values()].filter(
    ({ name, kind }) => kind === draft.kind && graph.hasAncestor(draft.name, name),
  );
  const sources = found.map(({ specNode }) => specNode.members.get('source')?.value);
  const { inputs, params, grains, references } = templates.check(sources, draft);
  return {
    ancestors: found.map(({ name, spec }) => ({
      source: spec?.source ?? null,
      outputs: `{{ .grains[${name.includes('"') ? `'${name}'` : `"${name}"`}].outputs }}`,
    })),
    reads: {
      inputs,
      params,
      grains: [...grains, ...found.map(({ name }) => name)],
      ...(references && { references }),
    },
  };
}
