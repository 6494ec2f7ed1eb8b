import type { Box } from './lay-out.ts';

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
