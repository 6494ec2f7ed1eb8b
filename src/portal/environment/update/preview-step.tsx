import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useEffect, useRef } from 'react';
import type { Operation, Problem } from '../../../client/index.ts';
import { Loaded } from '../../ui/loaded.tsx';
import { Failure, Notice } from '../../ui/notice.tsx';
import { Status } from '../../ui/status.tsx';
import { isOpen } from '../grains.ts';
import { cancelOperation } from '../operations/cancel-button.tsx';
import { findReview } from '../operations/operations.ts';
import { type Snapshot, useApprovalsOf, useEnvironmentRef, useOperation } from '../queries.ts';
import { ApplyForm } from './apply-form.tsx';
import { Preview } from './preview.tsx';

interface Props extends Pick<Snapshot, 'environment'> {
  id: string;
  /** The user has tried to close the dialog. */
  isLeaving: boolean;
  /** With why the update could not start, if it could not. */
  onBack: (refusal: Problem[]) => void;
  onClose: () => void;
}

const PROGRESS: Partial<Record<Operation['status'], string>> = {
  queued: 'The preview waits for the operations before it.',
  running: 'The preview is running.',
  awaiting: 'The preview is ready. Nothing changes until it is applied.',
};

export function PreviewStep({ environment, id, isLeaving, onBack, onClose }: Props): ReactNode {
  const path = { ...useEnvironmentRef(), operation: id };
  const query = useOperation(id);
  const cancel = useMutation({ mutationFn: () => cancelOperation(path) });
  const approvals = useApprovalsOf(id).data ?? [];
  const review = findReview(approvals, id);
  const hold = approvals.find(({ policy, status }) => policy !== null && status === 'pending');

  // Once it is approved, by whomever, it is a deploy, which Discard must not stop.
  const isApproved = review?.status === 'approved';
  const hasLeft = isLeaving && query.data !== undefined && !isOpen(query.data);
  useEffect(() => {
    if (isApproved || hasLeft) onClose();
  }, [isApproved, hasLeft, onClose]);
  // The button that had the focus has gone with the form.
  const start = useRef<HTMLDivElement>(null);
  useEffect(() => start.current?.focus(), []);

  const button = (label: string, onClick: () => void): ReactNode => (
    <button type="button" className="button" disabled={cancel.isPending} onClick={onClick}>
      {label}
    </button>
  );
  const cancelAnd = (next: () => void) => () => cancel.mutate(undefined, { onSuccess: next });
  return (
    <div ref={start} className="stack" tabIndex={-1}>
      <Loaded query={query}>
        {(operation) => (
          <>
            <p className="row" role="status">
              <Status state={operation.status} />{' '}
              {hold
                ? `The policy “${hold.name}” requires an approval before the preview can run.`
                : (PROGRESS[operation.status] ?? 'Nothing was changed.')}
            </p>
            <Preview environment={environment} operation={operation} />
            <div className="dialog-foot stack tight">
              {isLeaving && (
                <div role="alert">
                  <Notice tone="warn">
                    Until this update is applied or discarded, it holds up the environment's other operations.
                    Choose Discard, or Decide later.
                  </Notice>
                </div>
              )}
              <Failure error={cancel.error} />
              {isOpen(operation) ? (
                <ApplyForm {...{ environment, operation, review }}>
                  {button(
                    'Back',
                    cancelAnd(() => onBack([])),
                  )}
                  {button('Discard', cancelAnd(onClose))}
                  {button('Decide later', onClose)}
                </ApplyForm>
              ) : (
                <div className="row end">
                  {button('Back', () => onBack(operation.started_at ? [] : operation.errors))}
                  {button('Close', onClose)}
                </div>
              )}
            </div>
          </>
        )}
      </Loaded>
    </div>
  );
}
