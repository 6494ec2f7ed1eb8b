import { type ReactNode, useState } from 'react';
import type { OperationRequest, Problem } from '../../../client/index.ts';
import { useAccess } from '../../session/access.ts';
import { Modal } from '../../ui/dialog.tsx';
import { problemsOf } from '../../ui/problems.ts';
import { useSubmit } from '../../ui/use-submit.tsx';
import { useStartOperation } from '../operations/use-start-operation.ts';
import type { Snapshot } from '../queries.ts';
import { PreviewStep } from './preview-step.tsx';
import { type Draft, editDraft, newDraft, type UpdateStart, withRefusal } from './request.ts';
import { UpdateForm } from './update-form.tsx';
import { useSync } from './latest-commits.ts';

interface Props extends Pick<Snapshot, 'environment'> {
  initial: UpdateStart;
  onClose: () => void;
}

/** A form, and then the preview of an update that waits for its review. Applying it approves that review. */
export function UpdateDialog({ environment, initial, onClose }: Props): ReactNode {
  const { isDeveloper } = useAccess();
  const { revision } = initial;
  const sync = useSync(environment, isDeveloper && revision === undefined);
  const [draft, setDraft] = useState(() => newDraft(initial));
  const [problems, setProblems] = useState<Problem[]>([]);
  const [operation, setOperation] = useState<string>();
  const [isLeaving, setIsLeaving] = useState(false);
  const { name } = environment.details.definition.metadata;
  const title = revision === undefined ? `Update ${name}` : `Roll ${name} back to revision ${revision}`;
  const startOperation = useStartOperation();
  const start = useSubmit(
    async (request: OperationRequest, headers) => ({ id: await startOperation(request, headers), request }),
    {
      title,
      onDone: ({ id, request }) => (request.review ? setOperation(id) : onClose()),
      onRefused: (error) => showForm(problemsOf(error)),
    },
  );

  function showForm(refusal: Problem[]): void {
    setOperation(undefined);
    setIsLeaving(false);
    setProblems(refusal);
    setDraft((last) => withRefusal(last, refusal));
  }
  function edit(changes: Partial<Draft>): void {
    setDraft(editDraft(draft, changes));
    setProblems([]);
  }
  return (
    <Modal
      isWide
      title={title}
      onEscape={operation || start.isPending ? () => setIsLeaving(true) : undefined}
      onClose={onClose}
    >
      {(close) =>
        operation ? (
          <PreviewStep {...{ environment, isLeaving }} id={operation} onBack={showForm} onClose={close} />
        ) : (
          <UpdateForm
            {...{ environment, sync, draft, problems }}
            isSending={start.isPending}
            onChange={edit}
            onSubmit={start.submit}
            onClose={close}
          />
        )
      }
    </Modal>
  );
}
