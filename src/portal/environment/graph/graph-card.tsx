import { Maximize, ZoomIn, ZoomOut } from 'lucide-react';
import {
  type KeyboardEvent,
  memo,
  type MouseEvent,
  type ReactNode,
  useEffect,
  useRef,
  useState,
} from 'react';
import type { Grain, Run } from '../../../client/index.ts';
import { Card } from '../../ui/card.tsx';
import { explainWait, flatten } from '../grains.ts';
import type { Resource } from '../queries.ts';
import { lengthOf } from '../runs/place-runs.ts';
import { GrainNode } from './grain-node.tsx';
import { findNeighbour, layOut, type Layout, type Point } from './lay-out.ts';
import { Tally, Waits } from './summary.tsx';
import { useViewport } from './use-viewport.ts';

interface Props {
  grains: Grain[];
  runs: Run[];
  resources: Resource[];
  selected: string;
  onSelect: (path: string) => void;
}

export function GraphCard({ grains, runs, resources, selected, onSelect }: Props): ReactNode {
  const layout = useLayout(grains);
  const frame = useRef<HTMLDivElement>(null);
  const { scale, zoomBy, fit, drag } = useViewport(frame, layout);
  const all = flatten(grains);
  const byPath = new Map(all.map((grain) => [grain.path, grain]));
  const lengths = new Map(runs.map((run) => [run.grain, run.finished_at ? lengthOf(run, 0) : undefined]));
  const resourceCounts = new Map<string, number>();
  for (const { grain_path: path } of resources) resourceCounts.set(path, (resourceCounts.get(path) ?? 0) + 1);
  useEffect(() => bringIntoView(frame.current, selected), [selected, scale, layout]);

  function move(event: KeyboardEvent): void {
    const next = findNeighbour(layout.boxes, (event.target as HTMLElement).dataset.path ?? '', event.key);
    if (!next) return;
    event.preventDefault();
    onSelect(next.path);
    findNode(frame.current, next.path)?.focus();
  }

  function choose({ target }: MouseEvent): void {
    const path = (target as Element).closest<HTMLElement>('[data-path]')?.dataset.path;
    if (path !== undefined) onSelect(path);
  }

  const tools = (
    <div className="row tight">
      <button className="button borderless icon" aria-label="Zoom out" onClick={() => zoomBy(0.8)}>
        <ZoomOut />
      </button>
      <button className="button borderless icon" aria-label="Zoom in" onClick={() => zoomBy(1.25)}>
        <ZoomIn />
      </button>
      <button className="button borderless icon" aria-label="Fit the whole graph" onClick={fit}>
        <Maximize />
      </button>
    </div>
  );
  return (
    <Card title="Grains" badge={<Tally grains={grains} />} tools={tools}>
      <div
        ref={frame}
        className="graph"
        role="group"
        aria-label="Dependency graph. Arrow keys move between grains."
        onPointerMove={drag}
        onKeyDown={move}
        onClick={choose}
      >
        <div className="graph-size" style={{ width: layout.width * scale, height: layout.height * scale }}>
          <div className="graph-canvas" style={{ scale }}>
            <Edges layout={layout} selected={selected} />
            {layout.boxes.map((box) => {
              const grain = byPath.get(box.path);
              return (
                grain && (
                  <GrainNode
                    key={box.path}
                    {...{ grain, box }}
                    length={lengths.get(box.path)}
                    resources={resourceCounts.get(box.path) ?? 0}
                    wait={explainWait(grain, all)}
                    isSelected={box.path === selected}
                  />
                )
              );
            })}
          </div>
        </div>
      </div>
      <Waits grains={all} />
    </Card>
  );
}

/** Laying out is slow, so it is done again only when an update changes the graph's shape. */
function useLayout(grains: Grain[]): Layout {
  const shape = JSON.stringify(flatten(grains).map(({ path, depends_on }) => [path, depends_on]));
  const [last, setLast] = useState(() => ({ shape, layout: layOut(grains) }));
  if (last.shape !== shape) setLast({ shape, layout: layOut(grains) });
  return last.layout;
}

function findNode(frame: HTMLElement | null, path: string): HTMLElement | null | undefined {
  return frame?.querySelector<HTMLElement>(`[data-path="${CSS.escape(path)}"]`);
}

/** `scrollIntoView` would move the page as well. */
function bringIntoView(frame: HTMLElement | null, path: string): void {
  const node = findNode(frame, path)?.getBoundingClientRect();
  if (!frame || !node) return;
  const { left, right, top, bottom } = frame.getBoundingClientRect();
  frame.scrollBy(
    node.left < left || node.right > right ? (node.left + node.right - left - right) / 2 : 0,
    node.top < top || node.bottom > bottom ? (node.top + node.bottom - top - bottom) / 2 : 0,
  );
}

const Edges = memo(function Edges({ layout, selected }: { layout: Layout; selected: string }): ReactNode {
  const edges = layout.edges
    .map((edge) => ({ ...edge, isLit: edge.from === selected || edge.to === selected }))
    .sort((a, b) => Number(a.isLit) - Number(b.isLit));
  return (
    <svg className="edges" width={layout.width} height={layout.height} aria-hidden>
      {edges.map(({ from, to, points, isLit }) => (
        <path key={JSON.stringify([from, to])} className={isLit ? 'lit' : ''} d={draw(points)} />
      ))}
    </svg>
  );
});

function draw(points: Point[]): string {
  const steps = points.map(({ x, y }, index) => {
    const last = points[index - 1];
    if (!last) return `M${x} ${y}`;
    const middle = (last.x + x) / 2;
    return `C${middle} ${last.y} ${middle} ${y} ${x} ${y}`;
  });
  const arrowHead = 'm-5 -3.5l4.5 3.5l-4.5 3.5';
  return steps.join('') + arrowHead;
}
