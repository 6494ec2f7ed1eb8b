import type { ReactNode } from 'react';
import { Link, useMatch } from 'react-router';
import type { Environment, Operation } from '../../../client/index.ts';
import { Notice } from '../../ui/notice.tsx';
import { isOpen } from '../grains.ts';
import { CancelButton } from '../operations/cancel-button.tsx';
import { findReview, isPreview } from '../operations/operations.ts';
import { type Snapshot, useApprovalsOf, usePathTo } from '../queries.ts';

/** On every tab, from the request on: an update that nobody reviews stops actions, drift checks and other updates. */
export function ReviewNotices({ environment, operations }: Omit<Snapshot, 'approvals'>): ReactNode {
  return operations
    .filter((operation) => operation.options.review === true && isOpen(operation))
    .toReversed()
    .map((operation) => <ReviewNotice key={operation.id} {...{ environment, operation }} />);
}

function ReviewNotice({
  environment,
  operation,
}: {
  environment: Environment;
  operation: Operation;
}): ReactNode {
  const pathTo = usePathTo();
  const isOnOverview = useMatch('/spaces/:space/environments/:id') !== null;
  const approvals = useApprovalsOf(operation.id).data;
  if (!approvals || !isPreview(operation, approvals)) return null;
  const isReady = findReview(approvals, operation.id)?.status === 'pending';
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
    <Notice tone="warn" actions={actions}>
      <p>
        <strong>
          An update by {operation.actor} {isReady ? 'waits for a review' : 'will need a review'}.
        </strong>{' '}
        Later operations, scheduled ones too, wait until it is applied, denied or cancelled.
      </p>
    </Notice>
  );
}
