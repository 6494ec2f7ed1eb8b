import type { ReactNode } from 'react';

export function Commit({ id }: { id: string | null }): ReactNode {
  return id && <code title={id}>{id.slice(0, 7)}</code>;
}
