import { type ReactNode, useEffect, useEffectEvent } from 'react';

interface Props {
  page: number;
  hasMore: boolean;
  /** How many pages there are, if that is known. A page past the end gives way to the last one. */
  pages?: number;
  onChange: (page: number) => void;
}

export function Pager({ page, hasMore, pages = Infinity, onChange }: Props): ReactNode {
  const last = Math.max(0, pages - 1);
  const turnTo = useEffectEvent(onChange);
  useEffect(() => {
    if (page > last) turnTo(last);
  }, [page, last]);
  if (page === 0 && !hasMore) return null;
  return (
    <div className="row end card-body">
      <span className="muted small">Page {page + 1}</span>
      <button className="button" disabled={page === 0} onClick={() => onChange(page - 1)}>
        Previous
      </button>
      <button className="button" disabled={!hasMore} onClick={() => onChange(page + 1)}>
        Next
      </button>
    </div>
  );
}
