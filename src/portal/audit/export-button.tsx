import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { unwrap } from '../../client/index.ts';
import { saveFile } from '../environment/save-file.ts';
import { SelectField } from '../records/fields.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import type { FormValues } from '../ui/form-values.ts';

export function ExportButton({
  filter,
}: {
  filter: { from?: string; to?: string; search?: string };
}): ReactNode {
  const { space, inAccount } = useAccess();
  async function download(values: FormValues): Promise<void> {
    const format = values.format === 'jsonl' ? 'jsonl' : 'csv';
    const route = inAccount ? '/api/settings/audit/export' : '/api/spaces/{space}/settings/audit/export';
    const params = { path: { space }, query: { ...filter, format } } as const;
    saveFile(`audit-log.${format}`, await unwrap(api().GET(route, { params, parseAs: 'blob' })));
  }
  return (
    <DialogButton verb="Export" title="Export the audit log" icon={Download} action={download}>
      <SelectField
        label="Format"
        name="format"
        options={{ csv: 'CSV', jsonl: 'JSON Lines' }}
        hint="The file has every entry that matches the page's dates and search, oldest first."
      />
    </DialogButton>
  );
}
