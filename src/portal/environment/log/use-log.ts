import { useEffect, useRef, useState } from 'react';
import { followLog } from '../../../client/index.ts';
import { api } from '../../session/session.ts';
import { useEnvironmentRef } from '../queries.ts';
import { useInView } from '../use-in-view.ts';
import { createLines } from './lines.ts';

const DRAW_MS = 80;

export interface Log {
  /** Grows in place. Each new `Log` around it says that it has. */
  lines: string[];
  isWhole: boolean;
  error: Error | null;
}

/** The component that uses it must have the run as its key. */
export function useLog(run: string): Log {
  const environment = useEnvironmentRef();
  const [log, setLog] = useState<Log>({ lines: [], isWhole: false, error: null });
  const [lines] = useState(createLines);
  const offset = useRef(0);
  const inView = useInView();
  useEffect(() => {
    if (!inView) return;
    const stop = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    function draw(isWhole: boolean, error: Error | null = null): void {
      clearTimeout(timer);
      timer = undefined;
      if (!stop.signal.aborted) setLog({ lines: lines.all, isWhole, error });
    }
    async function follow(): Promise<void> {
      const options = { signal: stop.signal, offset: offset.current };
      for await (const chunk of followLog(api(), { ...environment, run }, options)) {
        if (stop.signal.aborted) return;
        offset.current += chunk.length;
        lines.push(chunk);
        timer ??= setTimeout(() => draw(false), DRAW_MS);
      }
    }
    follow().then(
      () => draw(true),
      (error: unknown) => draw(true, error as Error),
    );
    return () => stop.abort();
  }, [environment, run, lines, inView]);
  return log;
}
