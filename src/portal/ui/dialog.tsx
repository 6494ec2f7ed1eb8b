import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useEffect, useId, useRef } from 'react';
import { type FormValues, submitTo } from './form-values.ts';
import { Failure } from './notice.tsx';

interface ModalProps {
  title: string;
  isWide?: boolean;
  /** Called in place of closing. A browser closes the dialog anyway on a second Escape. */
  onEscape?: () => void;
  onClose: () => void;
  children: (close: () => void) => ReactNode;
}

export function Modal({ title, isWide, onEscape, onClose, children }: ModalProps): ReactNode {
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      ref={dialog}
      className={`card ${isWide ? 'wide' : ''}`}
      aria-labelledby={id}
      onClose={onClose}
      onCancel={(event) => {
        if (!onEscape) return;
        event.preventDefault();
        onEscape();
      }}
    >
      <div className="stack">
        <h2 id={id}>{title}</h2>
        {children(() => dialog.current?.close())}
      </div>
    </dialog>
  );
}

export interface FormDialogProps {
  title: string;
  /** The word on the button that submits. */
  verb: string;
  destroys?: boolean;
  isIncomplete?: boolean;
  action: (values: FormValues) => Promise<unknown>;
  children: ReactNode;
}

/** It stays open while it saves, so that a refusal is seen. */
export function FormDialog({
  title,
  verb,
  destroys,
  isIncomplete,
  action,
  children,
  onClose,
}: FormDialogProps & { onClose: () => void }): ReactNode {
  const { mutate, error, isPending } = useMutation({ mutationFn: action });
  return (
    <Modal title={title} onClose={onClose} onEscape={isPending ? () => undefined : undefined}>
      {(close) => (
        <form className="stack" onSubmit={submitTo((values) => mutate(values, { onSuccess: close }))}>
          {children}
          <Failure error={error} />
          <div className="row end">
            <button type="button" className="button" disabled={isPending} onClick={close}>
              Close
            </button>
            <button
              className={`button ${destroys ? 'danger' : 'primary'}`}
              disabled={isPending || isIncomplete}
            >
              {verb}
            </button>
          </div>
        </form>
      )}
    </Modal>
  );
}
