import { buildGraph, type Graph } from '../graph.ts';
import { listNames } from '../suggest.ts';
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
