import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Environment, OperationDetail, Schemas } from '../../../client/index.ts';
import { isBarred, mayDecide, useAccess } from '../../session/access.ts';
import { submitTo } from '../../ui/form-values.ts';
import { Failure } from '../../ui/notice.tsx';
import { decide } from '../approvals.tsx';
import { useEnvironmentRef } from '../queries.ts';

interface Props {
  environment: Environment;
  operation: OperationDetail;
  /** Absent until the preview has finished. */
  review: Schemas['Approval'] | undefined;
  /** The other buttons. */
  children?: ReactNode;
}

/** Approves a review. Whoever does so first confirms the grains that it destroys. */
export function ApplyForm({ environment, operation, review, children }: Props): ReactNode {
  const access = useAccess();
  const path = useEnvironmentRef();
  const apply = useMutation({ mutationFn: (approval: string) => decide({ ...path, approval }, 'approve') });
  // The two are read apart, and the preview in view must be the finished one.
  const isReady = review?.status === 'pending' && operation.status === 'awaiting';
  const mayApply = isReady && mayDecide(access, environment, review) && !isBarred(access, review);
  const removed = operation.grains.filter(({ action }) => action === 'remove').map((grain) => grain.path);
  return (
    <form className="stack tight" onSubmit={submitTo(() => mayApply && apply.mutate(review.id))}>
      {isReady && !mayApply && (
        <p>
          The environment's owner or one of the space's developers must apply it
          {review.barred_users && `, and not ${review.barred_users.join(' or ')}`}.
        </p>
      )}
      {mayApply && removed.length > 0 && (
        <label className="consent">
          <input type="checkbox" required /> <strong>Destroy {removed.join(', ')}</strong>
        </label>
      )}
      <Failure error={apply.error} />
      <div className="row end">
        {children}
        {mayApply && (
          <button
            className={`button ${removed.length > 0 ? 'danger' : 'primary'}`}
            disabled={apply.isPending}
          >
            Apply
          </button>
        )}
      </div>
    </form>
  );
}
