import type { ReactNode } from 'react';
import { Link, useMatch } from 'react-router';
import { Notice } from '../../ui/notice.tsx';
import { isOpen } from '../grains.ts';
import { CancelButton } from '../operations/cancel-button.tsx';
import { isPreview } from '../operations/operations.ts';
import { type Snapshot, usePathTo } from '../queries.ts';

/** On every tab, from the request on: an update that nobody reviews stops actions, drift checks and other updates. */
export function ReviewNotice({ environment, approvals, operations }: Snapshot): ReactNode {
  const pathTo = usePathTo();
  const isOnOverview = useMatch('/spaces/:space/environments/:id') !== null;
  return operations
    .filter(
      (operation) => operation.kind === 'update' && isOpen(operation) && isPreview(operation, approvals),
    )
    .toReversed()
    .map((operation) => {
      const isReady = operation.status === 'awaiting';
      const actions = (
        <>
          <CancelButton environment={environment} operation={operation} />
          {isReady && !isOnOverview && (
            <Link className="button primary" to={pathTo()}>
              Review
            </Link>
          )}
        </>
      );
      return (
        <Notice key={operation.id} tone="warn" actions={actions}>
          <p>
            <strong>
              An update by {operation.actor} {isReady ? 'waits for a review' : 'will need a review'}.
            </strong>{' '}
            Later operations, scheduled ones too, wait until it is applied, denied or cancelled.
          </p>
        </Notice>
      );
    });
}
