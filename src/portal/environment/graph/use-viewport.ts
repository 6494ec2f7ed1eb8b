import { type PointerEvent, type RefObject, useLayoutEffect, useState } from 'react';
import type { Layout } from './lay-out.ts';

const MARGIN = 48;
const SMALLEST_READABLE = 0.7;

interface Viewport {
  scale: number;
  zoomBy: (factor: number) => void;
  fit: () => void;
  drag: (event: PointerEvent<HTMLElement>) => void;
}

/** At first the graph shrinks to the frame's width only as far as it stays readable. The rest scrolls. */
export function useViewport(frame: RefObject<HTMLElement | null>, layout: Layout): Viewport {
  const [width, setWidth] = useState(Infinity);
  const [chosen, setChosen] = useState<number>();
  useLayoutEffect(() => {
    const element = frame.current;
    if (!element) return;
    const observer = new ResizeObserver(() => setWidth(element.offsetWidth));
    observer.observe(element);
    return () => observer.disconnect();
  }, [frame]);

  const toWidth = Math.min(1, (width - MARGIN) / layout.width);
  const scale = chosen ?? Math.max(SMALLEST_READABLE, toWidth);
  return {
    scale,
    zoomBy: (factor) => setChosen(Math.min(1.6, Math.max(0.2, scale * factor))),
    fit: () =>
      setChosen(
        Math.min(
          toWidth,
          (Math.max(frame.current?.offsetHeight ?? 0, innerHeight / 2) - MARGIN) / layout.height,
        ),
      ),
    drag({ pointerType, buttons, movementX, movementY, currentTarget }) {
      if (pointerType === 'mouse' && buttons === 1) currentTarget.scrollBy(-movementX, -movementY);
    },
  };
}
