import { ArrowUpFromLine, Power } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Environment } from '../../client/index.ts';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { ExtendButton } from './extend-button.tsx';
import { ProtectionButton } from './protection-button.tsx';
import { useEnvironmentRef } from './queries.ts';
import { RetryButton } from './retry-button.tsx';
import type { UpdateStart } from './update/request.ts';

export function Controls({
  environment,
  onUpdate,
}: {
  environment: Environment;
  onUpdate: (start: UpdateStart) => void;
}): ReactNode {
  const params = { path: useEnvironmentRef() };
  const { computed_status: status, state, definition } = environment.details;
  const { name } = definition.metadata;
  const isEnding = status === 'Terminating' || status === 'Terminating Failed';
  return (
    <>
      {(status === 'Active With Error' || status === 'Terminating Failed') && (
        <RetryButton environment={environment} onUpdate={() => onUpdate({ version: 'latest' })} />
      )}
      {status !== 'Terminating' && (
        <button className="button" aria-haspopup="dialog" onClick={() => onUpdate({})}>
          <ArrowUpFromLine /> Update
        </button>
      )}
      {!isEnding && state.execution.retention.time && <ExtendButton environment={environment} />}
      {!isEnding && environment.permissions.own && <ProtectionButton environment={environment} />}
      {!isEnding && !environment.termination_protection_enabled && (
        <DialogButton
          verb="End"
          icon={Power}
          destroys
          title={`End ${name}?`}
          action={() => api().DELETE('/api/spaces/{space}/environments/{id}', { params })}
        >
          <p>What runs is cancelled, and the grains are destroyed in reverse order. This cannot be undone.</p>
        </DialogButton>
      )}
      {status === 'Terminating Failed' && environment.permissions.force_end && (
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
