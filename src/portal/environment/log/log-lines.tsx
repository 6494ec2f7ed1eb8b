import { useVirtualizer } from '@tanstack/react-virtual';
import { ArrowDown } from 'lucide-react';
import { memo, type ReactNode, useLayoutEffect, useRef, useState } from 'react';
import { paint } from './paint.ts';

const LINE_HEIGHT = 20;

interface Props {
  lines: string[];
  /** The indexes of the lines to show, when not all. */
  only: number[] | undefined;
  placeholder: string;
}

/** Draws only the lines in view, and stays at the end until the reader scrolls up. */
export function LogLines({ lines, only, placeholder }: Props): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  const [follows, setFollows] = useState(true);
  const { length } = only ?? lines;
  const rows = useVirtualizer({
    count: length,
    getScrollElement: () => frame.current,
    estimateSize: () => LINE_HEIGHT,
    overscan: 20,
  });
  const height = rows.getTotalSize();
  useLayoutEffect(() => {
    if (follows) frame.current?.scrollTo({ top: frame.current.scrollHeight });
  }, [follows, height]);

  function noteScroll({ scrollTop, scrollHeight, clientHeight }: Element): void {
    if (scrollHeight - scrollTop - clientHeight < LINE_HEIGHT) setFollows(true);
    else if (scrollTop < lastTop.current) setFollows(false);
    lastTop.current = scrollTop;
  }

  return (
    <div className="log-frame">
      <div
        ref={frame}
        className="log"
        role="group"
        aria-label="Log lines"
        tabIndex={0}
        onScroll={({ currentTarget }) => noteScroll(currentTarget)}
      >
        {length === 0 && <p className="log-placeholder">{placeholder}</p>}
        <div style={{ height }}>
          {rows.getVirtualItems().map(({ index, start }) => {
            const at = only?.[index] ?? index;
            return (
              <div
                key={index}
                ref={rows.measureElement}
                className="log-line"
                data-index={index}
                data-number={at + 1}
                style={{ top: start }}
              >
                <Painted line={lines[at] ?? ''} />
              </div>
            );
          })}
        </div>
      </div>
      {!follows && (
        <button className="button" onClick={() => setFollows(true)}>
          <ArrowDown /> Follow
        </button>
      )}
    </div>
  );
}

const Painted = memo(function Painted({ line }: { line: string }) {
  return paint(line).map(({ text, className }, index) => (
    <span key={index} className={className}>
      {text}
    </span>
  ));
});
