import dagre from '@dagrejs/dagre';
import type { Grain } from '../../../client/index.ts';

export interface Point {
  x: number;
  y: number;
}

/** `x` and `y` are its top left corner. */
export interface Box extends Point {
  path: string;
  width: number;
  height: number;
}

/** Its points come in pairs: a level stretch through each column, with room for an arrowhead. */
interface Edge {
  from: string;
  to: string;
  points: Point[];
}

export interface Layout {
  width: number;
  height: number;
  /** A nested blueprint comes before its grains. */
  boxes: Box[];
  edges: Edge[];
}

const NODE = { width: 168, height: 48 };
/** A generous average. */
const LETTER = 8.5;
const BESIDE_NAME = { node: 52, group: 150 };
const ARROW = 8;
const GROUP = { padding: 10, title: 32 };

/** dagre cannot join an edge to a cluster, so a nested blueprint is laid out first and then placed as one node. */
export function layOut(grains: Grain[]): Layout {
  const nested = new Map(
    grains.flatMap(({ path, grains }) => (grains?.length ? [[path, layOut(grains)]] : [])),
  );
  // Numbers as names, since dagre keeps its nodes in plain objects.
  const names = new Map(grains.map(({ path }, index) => [path, String(index)]));
  const nameOf = (path: string): string => names.get(path) ?? '';
  const links = grains.flatMap(({ path, depends_on }) =>
    depends_on.filter((from) => names.has(from)).map((from) => ({ from, to: path })),
  );

  const graph = new dagre.graphlib.Graph().setGraph({ rankdir: 'LR', nodesep: 18, edgesep: 8, ranksep: 48 });
  for (const { path } of grains) graph.setNode(nameOf(path), sizeOf(path, nested.get(path)));
  for (const { from, to } of links) graph.setEdge(nameOf(from), nameOf(to), {});
  dagre.layout(graph);

  const centreOf = (path: string): Omit<Box, 'path'> => graph.node(nameOf(path)) as Box;
  const columns = new Map<number, number>();
  for (const { x, width } of grains.map(({ path }) => centreOf(path)))
    columns.set(x, Math.max(width, columns.get(x) ?? 0));

  const { width, height } = graph.graph() as Layout;
  const edges = links.map(({ from, to }) => {
    const { points } = graph.edge(nameOf(from), nameOf(to)) as Edge;
    return { from, to, points: route(centreOf(from), points.slice(1, -1), centreOf(to), columns) };
  });
  const layout: Layout = { width, height, boxes: [], edges };
  for (const { path } of grains) {
    const { x, y, width, height } = centreOf(path);
    const box = { path, width, height, x: x - width / 2, y: y - height / 2 };
    layout.boxes.push(box);
    const inner = nested.get(path);
    if (inner) embed(layout, inner, { x: box.x + GROUP.padding, y: box.y + GROUP.title });
  }
  return layout;
}

function sizeOf(path: string, inner: Layout | undefined): typeof NODE {
  const name = path.slice(path.lastIndexOf('/') + 1).length * LETTER;
  if (!inner) return { ...NODE, width: Math.max(NODE.width, name + BESIDE_NAME.node) };
  return {
    width: Math.max(inner.width + 2 * GROUP.padding, name + BESIDE_NAME.group),
    height: inner.height + GROUP.title + GROUP.padding,
  };
}

/** An edge bends only between columns, where it can cross no node. */
function route(
  from: Omit<Box, 'path'>,
  via: Point[],
  to: Omit<Box, 'path'>,
  columns: Map<number, number>,
): Point[] {
  const stretches = [from, ...via.filter(({ x }) => columns.has(x)), to].flatMap(({ x, y }) => {
    const half = (columns.get(x) ?? 0) / 2;
    return [
      { x: x - half - ARROW, y },
      { x: x + half, y },
    ];
  });
  return [
    { x: from.x + from.width / 2, y: from.y },
    ...stretches.slice(1, -1),
    { x: to.x - to.width / 2, y: to.y },
  ];
}

function embed(layout: Layout, inner: Layout, corner: Point): void {
  const move = <Thing extends Point>(thing: Thing): Thing => ({
    ...thing,
    x: thing.x + corner.x,
    y: thing.y + corner.y,
  });
  layout.boxes.push(...inner.boxes.map(move));
  layout.edges.push(...inner.edges.map((edge) => ({ ...edge, points: edge.points.map(move) })));
}

const DIRECTIONS: Partial<Record<string, [number, number]>> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** The nearest box in an arrow key's direction, preferring those in line. */
export function findNeighbour(boxes: Box[], path: string, key: string): Box | undefined {
  const from = boxes.find((box) => box.path === path);
  const direction = DIRECTIONS[key];
  if (!from || !direction) return undefined;
  const [right, down] = direction;
  return boxes
    .map((box) => {
      const [x, y] = [box.x - from.x, box.y - from.y];
      return { box, ahead: x * right + y * down, aside: Math.abs(x * down + y * right) };
    })
    .filter(({ ahead }) => ahead > 0)
    .sort((a, b) => a.ahead + 2 * a.aside - (b.ahead + 2 * b.aside))[0]?.box;
}
