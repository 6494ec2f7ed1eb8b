import type { ReactNode } from 'react';
import { describeDistance } from './time.ts';
import { useNow } from './use-now.ts';

export function When({ time }: { time: string }): ReactNode {
  const now = useNow(10_000);
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {describeDistance(Date.parse(time) - now)}
    </time>
  );
}
