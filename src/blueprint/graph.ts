export interface Graph {
  /** Each starts and ends with the same name, and every name in it depends on the next. */
  cycles: string[][];
  /** Always true for a grain on or after a cycle, so that one mistake gives one error. */
  hasAncestor(name: string, ancestor: string): boolean;
}

interface Vertex {
  name: string;
  bit: bigint;
  /** A bit set, which makes the closure of the whole graph one OR for each edge. */
  ancestors: bigint;
  pending: string[];
  state: 'new' | 'open' | 'done';
}

const EVERY_GRAIN = -1n;

/** Dependencies on names that are not in the list are passed over. */
export function buildGraph(grains: readonly { name: string; dependsOn: readonly string[] }[]): Graph {
  const vertices = new Map<string, Vertex>();
  for (const [index, { name, dependsOn }] of grains.entries()) {
    const bit = 1n << BigInt(index);
    vertices.set(name, { name, bit, ancestors: 0n, pending: dependsOn.toReversed(), state: 'new' });
  }
  const cycles = new Map<string, string[]>();
  for (const vertex of vertices.values()) explore(vertex, vertices, cycles);
  return {
    cycles: [...cycles.values()],
    hasAncestor: (name, ancestor) =>
      ((vertices.get(name)?.ancestors ?? 0n) & (vertices.get(ancestor)?.bit ?? 0n)) !== 0n,
  };
}

/** Depth first, with a stack of its own: a chain may be as long as the blueprint. */
function explore(start: Vertex, vertices: Map<string, Vertex>, cycles: Map<string, string[]>): void {
  const trail = [start];
  for (let vertex = trail.at(-1); vertex; vertex = trail.at(-1)) {
    const name = vertex.pending.at(-1);
    if (name === undefined) {
      vertex.state = 'done';
      trail.pop();
      continue;
    }
    vertex.state = 'open';
    const dependency = vertices.get(name);
    if (dependency?.state === 'new') {
      trail.push(dependency);
      continue;
    }
    vertex.pending.pop();
    if (dependency?.state === 'done') vertex.ancestors |= dependency.ancestors | dependency.bit;
    if (dependency?.state === 'open') {
      vertex.ancestors = EVERY_GRAIN;
      if (cycles.has(name)) continue;
      cycles.set(name, [...trail.slice(trail.indexOf(dependency)).map((step) => step.name), name]);
    }
  }
}
