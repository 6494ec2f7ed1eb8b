import { type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { Form, FormFailure, type FormProps, SubmitButton } from './form.tsx';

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
  useEffect(() => {
    dialog.current?.showModal();
    // The browser focuses a group's first radio button, and not the one that is chosen.
    if (document.activeElement?.matches('[type=radio]'))
      dialog.current?.querySelector<HTMLElement>('[type=radio]:checked')?.focus();
    return keepFocusInPage;
  }, []);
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

/** The button that opened a dialog may be gone when it closes, and the next Tab would then start at the top. */
function keepFocusInPage(): void {
  if (document.activeElement === document.body)
    document.getElementById('content')?.focus({ preventScroll: true });
}

export interface FormDialogProps<Result> extends Pick<FormProps<Result>, 'action' | 'showResult' | 'onDone'> {
  title: string;
  /** The word on the button that submits. */
  verb: string;
  destroys?: boolean;
  isIncomplete?: boolean;
  children: ReactNode;
}

/** It closes once it has saved, unless it has a result to show. Closed sooner, it leaves the outcome to a toast. */
export function FormDialog<Result>(props: FormDialogProps<Result> & { onClose: () => void }): ReactNode {
  const { title, verb, destroys, isIncomplete, action, showResult, onDone, children, onClose } = props;
  const [shown, setShown] = useState<ReactNode>();
  return (
    <Modal title={title} onClose={onClose}>
      {(close) =>
        shown ? (
          <>
            {shown}
            <div className="row end">
              <button className="button primary" autoFocus onClick={close}>
                Done
              </button>
            </div>
          </>
        ) : (
          <Form
            className="stack"
            {...{ title, action, showResult }}
            onDone={(result) => {
              if (showResult) setShown(showResult(result));
              else close();
              onDone?.(result);
            }}
          >
            {children}
            <FormFailure />
            <div className="row end">
              <button type="button" className="button" onClick={close}>
                Close
              </button>
              <SubmitButton destroys={destroys} disabled={isIncomplete}>
                {verb}
              </SubmitButton>
            </div>
          </Form>
        )
      }
    </Modal>
  );
}
