import { buildGraph, type Graph } from '../graph.ts';
import type { KindSyntax } from '../kind-syntax.ts';
import { listNames } from '../suggest.ts';
import { compileTemplate, isTemplate } from '../template/compile.ts';
import { UPLOAD_STORE } from '../uploads.ts';
import type { ScalarNode, Tree } from '../yaml/tree.ts';
import type { Findings } from './findings.ts';
import type { GrainDraft } from './read-grain.ts';

const MAX_CYCLE_SHOWN = 20;

export function checkDependencies(grains: ReadonlyMap<string, GrainDraft>, findings: Findings): Graph {
  const names = [...grains.keys()];
  const hint = `Separate names with commas. The grains: ${listNames(names)}.`;
  for (const grain of grains.values()) {
    for (const [name, place] of grain.dependencies) {
      if (grains.has(name)) continue;
      const message = `"${grain.name}" depends on "${name}", which is not a grain of this blueprint.`;
      findings.error(place, { code: 'unknown_dependency', message, hint, near: [name, names] });
    }
  }
  const graph = buildGraph(
    [...grains.values()].map(({ name, dependencies }) => ({ name, dependsOn: [...dependencies.keys()] })),
  );
  for (const cycle of graph.cycles) {
    const [first = '', second = ''] = cycle;
    const shown =
      cycle.length > MAX_CYCLE_SHOWN
        ? [...cycle.slice(0, MAX_CYCLE_SHOWN - 3), '…', ...cycle.slice(-2)]
        : cycle;
    findings.error(grains.get(first)?.dependencies.get(second) ?? { offset: 0, path: 'grains' }, {
      code: 'dependency_cycle',
      message: `Grains depend on each other in a cycle: ${shown.join(' -> ')}.`,
      hint: 'Remove one of these from its "depends-on".',
    });
  }
  return graph;
}

/** Under these, a `source` or `store` names no repository. */
const ENTRY_KEYS = ['inputs', 'env-vars', 'provider-overrides'];

/** Looks at the keys that mean the same in every kind's spec. Under its `yaml11Keys`, all names are the author's own. */
export function checkConventions(node: Tree, kind: KindSyntax | undefined, findings: Findings): void {
  if (node.type === 'list') for (const item of node.items) checkConventions(item, kind, findings);
  if (node.type !== 'map') return;
  for (const [key, { value }] of node.members) {
    if (ENTRY_KEYS.includes(key) || kind?.yaml11Keys.includes(key)) continue;
    if (value.type !== 'scalar') checkConventions(value, kind, findings);
    else if (key === 'store' && kind?.otherStores?.test(value.text)) continue;
    else if (key === 'store' || key === 'source') mentionStore(value, findings);
    else if (key === 'command-arguments') suggestRaw(value, findings);
  }
}

function mentionStore(node: ScalarNode, findings: Findings): void {
  const name = node.text.trim();
  if (node.value !== null && name !== '' && !isTemplate(name) && !name.startsWith(UPLOAD_STORE))
    findings.mention(node, 'repository', name);
}

function suggestRaw(node: ScalarNode, findings: Findings): void {
  const template = compileTemplate(node.text.trim());
  if ('code' in template || !template.whole || template.whole.raw) return;
  if (!template.references.some(({ root }) => ['inputs', 'params', 'grains', 'bindings'].includes(root)))
    return;
  findings.warn(node, {
    code: 'value_is_one_word',
    message: `${template.whole.text} is passed as one argument, even if it holds spaces.`,
    hint: 'Add "| raw" to split it into several. Whoever supplies it can then pass any option.',
  });
}
