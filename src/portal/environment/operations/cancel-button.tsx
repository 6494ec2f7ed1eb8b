import { CircleStop } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Environment, Operation, OperationRef } from '../../../client/index.ts';
import { api } from '../../session/session.ts';
import { DialogButton } from '../../ui/dialog-button.tsx';
import { isOpen } from '../grains.ts';
import { useEnvironmentRef } from '../queries.ts';
import { nameOf } from './operations.ts';

export function CancelButton({
  environment,
  operation,
}: {
  environment: Environment;
  operation: Operation;
}): ReactNode {
  const path = { ...useEnvironmentRef(), operation: operation.id };
  const isQueued = operation.status === 'queued';
  if (!isOpen(operation) || !environment.permissions.operate || (isQueued && operation.kind === 'end'))
    return null;
  return (
    <DialogButton
      key={operation.id}
      label="Cancel"
      verb="Cancel operation"
      icon={CircleStop}
      destroys
      title={`Cancel “${nameOf(operation)}”?`}
      action={() => cancelOperation(path)}
    >
      <p>
        {isQueued
          ? 'It leaves the queue, and never starts.'
          : 'Its runs are stopped, and no more start. Anything that they have already changed stays changed.'}
      </p>
    </DialogButton>
  );
}

export function cancelOperation(path: OperationRef): Promise<unknown> {
  return api().POST('/api/spaces/{space}/environments/{id}/operations/{operation}/cancel', {
    params: { path },
  });
}
