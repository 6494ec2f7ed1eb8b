import { Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Operation } from '../../../client/index.ts';
import { useAccess } from '../../session/access.ts';
import { useTabContext } from '../queries.ts';
import { DEPLOYING_KINDS, takesOperations } from './operations.ts';

export function RollBackButton({ operation }: { operation: Operation }): ReactNode {
  const { isDeveloper } = useAccess();
  const { environment, openUpdate } = useTabContext();
  const { revision } = operation;
  if (!isDeveloper || !takesOperations(environment) || revision === null) return null;
  if (!operation.can_roll_back || !DEPLOYING_KINDS.includes(operation.kind)) return null;
  return (
    <button className="button" aria-haspopup="dialog" onClick={() => openUpdate({ revision })}>
      <Undo2 /> Roll back to {revision}
    </button>
  );
}
