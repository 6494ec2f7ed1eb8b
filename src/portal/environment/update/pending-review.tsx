import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { mayDecide, useAccess } from '../../session/access.ts';
import { Card } from '../../ui/card.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { Decide } from '../approvals.tsx';
import { isReview } from '../operations/operations.ts';
import { type Snapshot, useOperation, usePathTo } from '../queries.ts';
import { ApplyForm } from './apply-form.tsx';
import { Preview } from './preview.tsx';

/** The preview of the update that waits for its review, for whoever opens the environment. */
export function PendingReview({ environment, approvals }: Omit<Snapshot, 'operations'>): ReactNode {
  const access = useAccess();
  const pathTo = usePathTo();
  const review = approvals.find(isReview);
  const query = useOperation(review?.operation_id);
  if (!review) return null;
  const tools = (
    <>
      <Link className="button borderless" to={pathTo('history', review.operation_id)}>
        Logs
      </Link>
      {mayDecide(access, environment, review) && <Decide approval={review} decision="deny" />}
    </>
  );
  return (
    <Card key={review.id} title="Review the update" tools={tools}>
      <div className="card-body stack">
        <Loaded query={query}>
          {(operation) => (
            <>
              <Preview environment={environment} operation={operation} />
              <ApplyForm {...{ environment, operation, review }} />
            </>
          )}
        </Loaded>
      </div>
    </Card>
  );
}
