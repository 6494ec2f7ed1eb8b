import type { ReactNode } from 'react';
import type { Environment } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { Commit } from '../ui/commit.tsx';
import { Notice } from '../ui/notice.tsx';
import { hasNewerCommit } from './update/latest-commits.ts';

export function UpdateAvailable({
  environment,
  onUpdate,
}: {
  environment: Environment;
  onUpdate: () => void;
}): ReactNode {
  const { isDeveloper } = useAccess();
  const { state, computed_status: status } = environment.details;
  const { deployed_commit_sha: deployed, latest_commit_sha: latest } = state.drift.asset;
  // A file that keeps the environment applies each commit that concerns it.
  if (environment.eac?.enabled) return null;
  if (!hasNewerCommit(environment) || !['Active', 'Active With Error', 'Terminating Failed'].includes(status))
    return null;
  return (
    <Notice
      tone="info"
      actions={
        isDeveloper && (
          <button className="button" aria-haspopup="dialog" onClick={onUpdate}>
            Update to latest
          </button>
        )
      }
    >
      <p>
        <strong>Update available.</strong> This environment is at <Commit id={deployed} />, and the latest
        commit is <Commit id={latest} />.
      </p>
    </Notice>
  );
}
