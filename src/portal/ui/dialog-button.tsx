import type { LucideIcon } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { FormDialog, type FormDialogProps } from './dialog.tsx';

interface Props<Result> extends FormDialogProps<Result> {
  label?: string;
  icon?: LucideIcon;
  look?: 'primary' | 'borderless';
}

/** A button that asks before it acts. */
export function DialogButton<Result>({ label, icon: Icon, look, ...dialog }: Props<Result>): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button className={`button ${look ?? ''}`} aria-haspopup="dialog" onClick={() => setOpen(true)}>
        {Icon && <Icon />} {label ?? dialog.verb}
      </button>
      {open && <FormDialog {...dialog} onClose={() => setOpen(false)} />}
    </>
  );
}
