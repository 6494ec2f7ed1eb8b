import { Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Operation } from '../../../client/index.ts';
import { useAccess } from '../../session/access.ts';
import { useOperations, useTabContext } from '../queries.ts';
import { DEPLOYING_KINDS, mayRollBackTo, takesOperations } from './operations.ts';

export function RollBackButton({ operation }: { operation: Operation }): ReactNode {
  const { isDeveloper } = useAccess();
  const { environment, approvals, openUpdate } = useTabContext();
  const deploys = useOperations({ kind: DEPLOYING_KINDS }).data;
  const { revision } = operation;
  if (!isDeveloper || !takesOperations(environment) || revision === null) return null;
  if (!deploys || !mayRollBackTo(operation, deploys, approvals)) return null;
  return (
    <button className="button" aria-haspopup="dialog" onClick={() => openUpdate({ revision })}>
      <Undo2 /> Roll back to {revision}
    </button>
  );
}
