import fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildGraph } from '../../src/blueprint/graph.ts';

const graphs = fc
  .array(fc.uniqueArray(fc.nat(11).map(String), { maxLength: 2 }), { maxLength: 10 })
  .map((lists) => lists.map((dependsOn, index) => ({ name: String(index), dependsOn })));

function reachable(grains, name) {
  const found = new Set<string>(grains[name].dependsOn);
  for (const next of found) for (const further of grains[next]?.dependsOn ?? []) found.add(further);
  return found;
}

test('ancestors and cycles agree with a plain search', () => {
  const property = fc.property(graphs, (grains) => {
    const graph = buildGraph(grains);
    const onCycle = grains.map(({ name }) => name).filter((name) => reachable(grains, name).has(name));
    expect(graph.cycles.length > 0).toBe(onCycle.length > 0);
    for (const cycle of graph.cycles) {
      expect(cycle.at(-1)).toBe(cycle[0]);
      cycle.slice(1).forEach((next, index) => expect(grains[cycle[index]].dependsOn).toContain(next));
    }
    for (const { name } of grains) {
      const ancestors = reachable(grains, name);
      const isAfterCycle = onCycle.some((other) => ancestors.has(other));
      const expected = grains.map((other) => isAfterCycle || ancestors.has(other.name));
      expect(grains.map((other) => graph.hasAncestor(name, other.name))).toEqual(expected);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
