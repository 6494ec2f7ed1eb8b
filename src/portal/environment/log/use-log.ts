import { useEffect, useRef, useState } from 'react';
import { unwrap } from '../../../client/index.ts';
import { api } from '../../session/session.ts';
import { poll } from '../poll.ts';
import { useEnvironmentRef } from '../queries.ts';
import { useInView } from '../use-in-view.ts';
import { createLines } from './lines.ts';

export interface Log {
  /** Grows in place. Each new `Log` around it says that it has. */
  lines: string[];
  isWhole: boolean;
  error: Error | null;
}

/** The component that uses it must have the run as its key. */
export function useLog(run: string, isOpen: boolean): Log {
  const environment = useEnvironmentRef();
  const [log, setLog] = useState<Log>({ lines: [], isWhole: false, error: null });
  const [lines] = useState(createLines);
  const offset = useRef(0);
  const inView = useInView();
  useEffect(() => {
    if (!inView) return;
    const stop = new AbortController();
    async function look(signal: AbortSignal): Promise<boolean> {
      const added = await unwrap(
        api().GET('/api/spaces/{space}/environments/{id}/runs/{run}/log', {
          params: { path: { ...environment, run }, query: { offset: offset.current } },
          parseAs: 'arrayBuffer',
          signal,
        }),
      );
      if (signal.aborted) return false;
      const chunk = new Uint8Array(added);
      offset.current += chunk.length;
      lines.push(chunk);
      if (chunk.length > 0 || !isOpen) setLog({ lines: lines.all, isWhole: !isOpen, error: null });
      if (!isOpen) stop.abort();
      return chunk.length > 0;
    }
    poll(look, stop.signal).catch((error: unknown) =>
      setLog({ lines: lines.all, isWhole: true, error: error as Error }),
    );
    return () => stop.abort();
  }, [environment, run, isOpen, lines, inView]);
  return log;
}
