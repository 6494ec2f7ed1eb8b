import { type ReactNode, useState } from 'react';
import { FormDialog } from '../ui/dialog.tsx';
import type { FormValues } from '../ui/form-values.ts';

export interface Edit<Item> {
  /** The record as it was when the dialog opened. */
  opened: Item;
  values: FormValues;
  changed: FormValues;
  /** They make the server refuse the edit if the record has changed since. */
  headers: Record<string, string>;
}

interface Props<Item> {
  item: Item;
  title: string;
  label?: string;
  save: (edit: Edit<Item>) => Promise<unknown>;
  children: (opened: Item) => ReactNode;
}

/** The form stays on the record that it opened with, while the list behind it follows other people's changes. */
export function EditButton<Item extends object>({
  item,
  title,
  label = 'Edit',
  save,
  children,
}: Props<Item>): ReactNode {
  const [opened, setOpened] = useState<Item>();
  return (
    <>
      <button className="button borderless" aria-haspopup="dialog" onClick={() => setOpened(item)}>
        {label}
      </button>
      {opened && (
        <FormDialog
          title={title}
          verb="Save"
          onClose={() => setOpened(undefined)}
          action={async (values, { initial }) => {
            const changes = Object.entries(values).filter(([name, value]) => value !== initial[name]);
            const headers: Edit<Item>['headers'] =
              'version' in opened ? { 'if-match': String(opened.version) } : {};
            if (changes.length > 0)
              await save({ opened, values, changed: Object.fromEntries(changes), headers });
          }}
        >
          {children(opened)}
        </FormDialog>
      )}
    </>
  );
}

/** In an edit, null clears a field. */
export function clearing(text: string | undefined): string | null | undefined {
  return text === '' ? null : text;
}
