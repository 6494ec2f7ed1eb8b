import { useMutation } from '@tanstack/react-query';
import type { LucideIcon } from 'lucide-react';
import { type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { type FormValues, submitTo } from './form-values.ts';
import { Failure } from './notice.tsx';

interface DialogProps {
  title: string;
  /** The word on the button that submits. */
  verb: string;
  destroys?: boolean;
  action: (values: FormValues) => Promise<unknown>;
  children: ReactNode;
}

interface Props extends DialogProps {
  label?: string;
  icon?: LucideIcon;
  look?: 'primary' | 'borderless';
}

/** A button that asks before it acts. */
export function DialogButton({ label, icon: Icon, look, ...dialog }: Props): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button className={`button ${look ?? ''}`} aria-haspopup="dialog" onClick={() => setOpen(true)}>
        {Icon && <Icon />} {label ?? dialog.verb}
      </button>
      {open && <Dialog {...dialog} onClose={() => setOpen(false)} />}
    </>
  );
}

function Dialog({
  title,
  verb,
  destroys,
  action,
  children,
  onClose,
}: DialogProps & { onClose: () => void }): ReactNode {
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  const close = (): void => dialog.current?.close();
  const { mutate, error, isPending } = useMutation({ mutationFn: action });
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} className="card" aria-labelledby={id} onClose={onClose}>
      <form className="stack" onSubmit={submitTo((values) => mutate(values, { onSuccess: close }))}>
        <h2 id={id}>{title}</h2>
        {children}
        <Failure error={error} />
        <div className="row end">
          <button type="button" className="button" onClick={close}>
            Close
          </button>
          <button className={`button ${destroys ? 'danger' : 'primary'}`} disabled={isPending}>
            {verb}
          </button>
        </div>
      </form>
    </dialog>
  );
}
