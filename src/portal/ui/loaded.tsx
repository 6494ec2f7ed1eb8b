import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { ApiError } from '../../client/index.ts';
import { Failure } from './notice.tsx';

interface Props<Data> {
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}

/** What was read before stays in view under an error, unless it has gone or is no longer allowed. */
export function Loaded<Data>({ query, children }: Props<Data>): ReactNode {
  if (query.isPending) return <Loading />;
  const isGone = query.error instanceof ApiError && [403, 404].includes(query.error.status);
  const again = (
    <button className="button" onClick={() => void query.refetch()}>
      Try again
    </button>
  );
  return (
    <>
      <Failure error={query.error} actions={again} />
      {query.data !== undefined && !isGone && children(query.data)}
    </>
  );
}

export function Loading(): ReactNode {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}
