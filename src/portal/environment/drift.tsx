import type { ReactNode } from 'react';
import type { Environment } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Notice } from '../ui/notice.tsx';
import { leavesOf } from './grains.ts';
import { useEnvironmentRef } from './queries.ts';

export function Drift({ environment }: { environment: Environment }): ReactNode {
  const { isDeveloper } = useAccess();
  const params = { path: useEnvironmentRef() };
  const { state, computed_status: status } = environment.details;
  const { detected, deployed_commit_sha: deployed, latest_commit_sha: latest } = state.drift.asset;
  if (!detected) return null;
  const grains = leavesOf(state.grains)
    .filter(({ sources }) =>
      sources.some(({ commit, latest_commit }) => latest_commit && latest_commit !== commit),
    )
    .map(({ path }) => ({ path }));
  const mayUpdate =
    isDeveloper &&
    grains.length > 0 &&
    ['Active', 'Active With Error', 'Terminating Failed'].includes(status);
  return (
    <Notice
      tone="info"
      actions={
        mayUpdate && (
          <DialogButton
            verb="Update"
            title="Update to the newest commit?"
            action={() =>
              api().POST('/api/spaces/{space}/environments/{id}/update_v2', { params, body: { grains } })
            }
          >
            <p>This moves {grains.map(({ path }) => path).join(', ')} to the newest commit.</p>
          </DialogButton>
        )
      }
    >
      <p>
        <strong>The branch has moved.</strong> This environment is at <code>{deployed?.slice(0, 7)}</code>,
        and the newest commit is <code>{latest?.slice(0, 7)}</code>.
      </p>
    </Notice>
  );
}
