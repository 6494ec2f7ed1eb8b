import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Operation } from '../../../client/index.ts';
import { Status } from '../../ui/status.tsx';
import { isOpen } from '../grains.ts';
import { usePathTo } from '../queries.ts';
import { nameOf } from './operations.ts';

/** The operation whose turn it is. A preview, a drift check or an action does not show in the environment's status. */
export function OpenOperations({ operations }: { operations: Operation[] }): ReactNode {
  const pathTo = usePathTo();
  const [current, ...waiting] = operations.filter(isOpen).toReversed();
  if (!current) return null;
  return (
    <div className="row small">
      <Link className="link" to={pathTo('history', current.id)}>
        {nameOf(current)}
      </Link>
      <Status plain state={current.status} />
      {waiting.length > 0 && <span className="muted">{waiting.length} more queued</span>}
    </div>
  );
}
