import type { ReactNode } from 'react';
import type { Layout, Point } from './lay-out.ts';

export function Edges({ layout, selected }: { layout: Layout; selected: string }): ReactNode {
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
}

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
