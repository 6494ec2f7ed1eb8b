import { Shield, ShieldOff } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Environment } from '../../client/index.ts';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Notice } from '../ui/notice.tsx';
import { useNow } from '../ui/time.tsx';
import { useEnvironmentRef } from './queries.ts';

export function ProtectionButton({ environment }: { environment: Environment }): ReactNode {
  const path = useEnvironmentRef();
  const now = useNow(10_000);
  const isProtected = environment.termination_protection_enabled;
  const { definition, state } = environment.details;
  const end = state.execution.retention.time;
  const endsAtOnce = isProtected && end !== null && Date.parse(end) < now;
  const verb = isProtected ? 'Unprotect' : 'Protect';
  return (
    <DialogButton
      verb={verb}
      icon={isProtected ? ShieldOff : Shield}
      destroys={endsAtOnce}
      title={`${verb} ${definition.metadata.name}?`}
      action={() =>
        api().PUT('/api/spaces/{space}/environments/{id}/protection', {
          params: { path },
          body: { enabled: !isProtected },
        })
      }
    >
      <p>While it is protected, nothing ends it or removes one of its grains, not even its scheduled end.</p>
      {endsAtOnce && (
        <Notice tone="warn">
          Its scheduled end has passed, so it ends at once. To keep it, extend it first.
        </Notice>
      )}
    </DialogButton>
  );
}
