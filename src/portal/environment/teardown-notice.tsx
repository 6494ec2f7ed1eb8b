import type { ReactNode } from 'react';
import type { Environment } from '../../client/index.ts';
import { Notice } from '../ui/notice.tsx';

export function TeardownNotice({ environment }: { environment: Environment }): ReactNode {
  const { attention, permissions, owner } = environment;
  if (!attention) return null;
  return (
    <Notice tone="warn">
      <p>
        <strong>Someone must act.</strong> {attention.message}
      </p>
      <p>
        {permissions.operate
          ? 'Fix the cause, and choose Retry teardown. If the fix is a new commit or input, choose Update first.'
          : `Its owner, ${owner.email}, or one of the space's developers can retry the teardown.`}{' '}
        {permissions.force_end
          ? 'Force end gives up on what is left.'
          : "Only the space's developers and admins can force the end."}
      </p>
    </Notice>
  );
}
