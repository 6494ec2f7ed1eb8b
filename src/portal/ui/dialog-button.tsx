import type { LucideIcon } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { FormDialog, type FormDialogProps } from './dialog.tsx';

interface Props extends FormDialogProps {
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
      {open && <FormDialog {...dialog} onClose={() => setOpen(false)} />}
    </>
  );
}
