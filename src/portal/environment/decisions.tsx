import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { Card } from '../ui/card.tsx';
import { Status } from '../ui/status.tsx';
import { Moment } from '../ui/time.tsx';
import { nameSubject } from './approvals.tsx';

export function Decisions({ approvals = [] }: { approvals: Schemas['Approval'][] | undefined }): ReactNode {
  const decided = approvals.filter(({ status }) => status === 'approved' || status === 'denied');
  if (decided.length === 0) return null;
  return (
    <Card title="Decisions">
      <ul className="divided">
        {decided.map((approval) => (
          <li key={approval.id}>
            <p>
              <Status plain state={approval.status} /> {nameSubject(approval)}
            </p>
            <p className="detail">
              {approval.decided_by}, {approval.decided_at && <Moment time={approval.decided_at} />}
            </p>
            {approval.comment && <p className="message small">{approval.comment}</p>}
          </li>
        ))}
      </ul>
    </Card>
  );
}
