import type { ReactNode } from 'react';

export function Pager({
  page,
  hasMore,
  onChange,
}: {
  page: number;
  hasMore: boolean;
  onChange: (page: number) => void;
}): ReactNode {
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
