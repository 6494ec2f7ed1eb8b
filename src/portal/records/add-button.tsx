import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { DialogButton } from '../ui/dialog-button.tsx';
import type { FormDialogProps } from '../ui/dialog.tsx';

export function AddButton<Result>({
  noun,
  ...dialog
}: { noun: string } & Omit<FormDialogProps<Result>, 'title' | 'verb'>): ReactNode {
  return (
    <DialogButton
      label={`Add ${noun}`}
      title={`New ${noun}`}
      verb="Add"
      icon={Plus}
      look="primary"
      {...dialog}
    />
  );
}
