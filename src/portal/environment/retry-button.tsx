import { RotateCw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Environment } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { Commit } from '../ui/commit.tsx';
import { Modal } from '../ui/dialog.tsx';
import { Form, FormFailure, SubmitButton } from '../ui/form.tsx';
import { Notice } from '../ui/notice.tsx';
import { isIn, leavesOf, listDrifted, nameSome } from './grains.ts';
import { useEnvironmentRef } from './queries.ts';
import { hasNewerCommit, useSync } from './update/latest-commits.ts';

interface Props {
  environment: Environment;
  /** Opens the update to the latest commit. */
  onUpdate: () => void;
}

/** For a failed deploy or teardown. */
export function RetryButton(props: Props): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <>
      <button className="button primary" aria-haspopup="dialog" onClick={() => setIsOpen(true)}>
        <RotateCw /> {props.environment.attention ? 'Retry teardown' : 'Retry'}
      </button>
      {isOpen && <RetryDialog {...props} onClose={() => setIsOpen(false)} />}
    </>
  );
}

/** Whoever retries has often just pushed a fix, which a retry would not use. */
function RetryDialog({ environment, onUpdate, onClose }: Props & { onClose: () => void }): ReactNode {
  const { isDeveloper } = useAccess();
  const params = { path: useEnvironmentRef() };
  const sync = useSync(environment, isDeveloper);
  const { grains, drift } = environment.details.state;
  const { deployed_commit_sha: deployed, latest_commit_sha: latest } = drift.asset;
  const hasNewer = hasNewerCommit(environment);
  const offersUpdate = hasNewer && isDeveloper;
  const isTeardown = environment.attention !== undefined;
  const title = isTeardown ? 'Retry the teardown?' : 'Retry what failed?';
  const failed = nameSome(leavesOf(grains).filter((grain) => isIn(grain, 'Failed', 'Cancelled')));
  const drifted = listDrifted(grains);
  const retry = (): Promise<unknown> =>
    isTeardown
      ? api().DELETE('/api/spaces/{space}/environments/{id}', { params })
      : api().POST('/api/spaces/{space}/environments/{id}/reconcile', { params, body: {} });
  return (
    <Modal title={title} onClose={onClose}>
      {(close) => (
        <Form className="stack" title={title} action={retry} onDone={close}>
          <div role="status">
            {sync.isLoading && <p className="muted">Looking for a newer commit…</p>}
            {sync.error && (
              <p className="field-error">Could not look for a newer commit. {sync.error.message}</p>
            )}
            {hasNewer && (
              <Notice tone="warn">
                <p>
                  <strong>There is a newer commit,</strong> <Commit id={latest} />. A retry stays on{' '}
                  <Commit id={deployed} />.{' '}
                  {!isDeveloper && "To use the newer one, ask one of the space's developers to update it."}
                </p>
              </Notice>
            )}
          </div>
          {isTeardown ? (
            <p>A retry destroys the grains that are left.</p>
          ) : (
            <p>
              A retry deploys {failed || 'what failed'} again with the same commit and inputs, and then
              whatever was blocked.{' '}
              {drifted.length > 0 && `It also repairs the drift in ${drifted.join(', ')}.`}
            </p>
          )}
          <FormFailure />
          <div className="row end">
            <button type="button" className="button" onClick={close}>
              Close
            </button>
            {offersUpdate ? (
              <>
                <button className="button">Retry the old commit</button>
                <button
                  type="button"
                  className="button primary"
                  autoFocus
                  onClick={() => {
                    close();
                    onUpdate();
                  }}
                >
                  Update to latest
                </button>
              </>
            ) : (
              <SubmitButton destroys={isTeardown} disabled={sync.isLoading}>
                Retry
              </SubmitButton>
            )}
          </div>
        </Form>
      )}
    </Modal>
  );
}
