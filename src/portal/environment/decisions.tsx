import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { Card } from '../ui/card.tsx';
import { Status } from '../ui/status.tsx';
import { Moment } from '../ui/time.tsx';

export function Decisions({ approvals = [] }: { approvals: Schemas['Approval'][] | undefined }): ReactNode {
  const decided = approvals.filter(({ status }) => status === 'approved' || status === 'denied');
  if (decided.length === 0) return null;
  return (
    <Card title="Decisions">
      <ul className="divided">
        {decided.map(({ id, grain, name, status, decided_by, decided_at, comment }) => (
          <li key={id}>
            <p>
              <Status plain state={status} /> {grain ? `“${name}” for ${grain}` : 'the update'}
            </p>
            <p className="detail">
              {decided_by}, {decided_at && <Moment time={decided_at} />}
            </p>
            {comment && <p className="message small">{comment}</p>}
          </li>
        ))}
      </ul>
    </Card>
  );
}
