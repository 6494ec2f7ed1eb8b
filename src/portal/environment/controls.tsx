import { ArrowUpFromLine, Power, RotateCw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Environment } from '../../client/index.ts';
import { isOwnerOrAdmin, useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { ExtendButton } from './extend-button.tsx';
import { isIn, leavesOf, listDrifted } from './grains.ts';
import { ProtectionButton } from './protection-button.tsx';
import { useEnvironmentRef } from './queries.ts';

export function Controls({
  environment,
  onUpdate,
}: {
  environment: Environment;
  onUpdate: () => void;
}): ReactNode {
  const access = useAccess();
  const params = { path: useEnvironmentRef() };
  const { computed_status: status, state, definition } = environment.details;
  const { name } = definition.metadata;
  const failed = leavesOf(state.grains).filter((grain) => isIn(grain, 'Failed', 'Cancelled'));
  const drifted = listDrifted(state.grains);
  const isEnding = status === 'Terminating' || status === 'Terminating Failed';
  return (
    <>
      {status === 'Active With Error' && (
        <DialogButton
          verb="Retry"
          icon={RotateCw}
          look="primary"
          title="Retry what failed?"
          action={() => api().POST('/api/spaces/{space}/environments/{id}/reconcile', { params, body: {} })}
        >
          <p>
            This deploys {failed.map(({ path }) => path).join(', ') || 'what failed'} again, and then whatever
            was blocked.
          </p>
          {drifted.length > 0 && <p>It also repairs the drift in {drifted.join(', ')}.</p>}
        </DialogButton>
      )}
      {status !== 'Terminating' && (
        <button className="button" aria-haspopup="dialog" onClick={onUpdate}>
          <ArrowUpFromLine /> Update
        </button>
      )}
      {!isEnding && state.execution.retention.time && <ExtendButton environment={environment} />}
      {!isEnding && isOwnerOrAdmin(access, environment) && <ProtectionButton environment={environment} />}
      {status !== 'Terminating' && !environment.termination_protection_enabled && (
        <DialogButton
          verb={isEnding ? 'Retry teardown' : 'End'}
          icon={Power}
          destroys
          title={`End ${name}?`}
          action={() => api().DELETE('/api/spaces/{space}/environments/{id}', { params })}
        >
          <p>What runs is cancelled, and the grains are destroyed in reverse order. This cannot be undone.</p>
        </DialogButton>
      )}
      {status === 'Terminating Failed' && access.isDeveloper && (
        <DialogButton
          verb="Force end"
          destroys
          title={`Give up on tearing down ${name}?`}
          action={() => api().DELETE('/api/spaces/{space}/environments/force/{id}', { params })}
        >
          <p>Nothing more is destroyed. What is left must be removed by hand.</p>
        </DialogButton>
      )}
    </>
  );
}
