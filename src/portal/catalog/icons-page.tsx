import { Image } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { AddButton } from '../records/add-button.tsx';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Empty } from '../ui/empty.tsx';
import { TextField } from '../ui/field.tsx';
import { PageHead } from '../ui/page-head.tsx';

const ICONS = '/api/spaces/{space}/blueprint_icons';

export function IconsPage(): ReactNode {
  const path = { space: useAccess().space };
  const list = usePagedList(['icons', path], (query) => api().GET(ICONS, { params: { path, query } }));
  const input = useRef<HTMLInputElement>(null);
  async function upload(): Promise<void> {
    const file = input.current?.files?.[0];
    if (!file) return;
    const bytes = Array.from(new Uint8Array(await file.arrayBuffer()), (byte) => String.fromCharCode(byte));
    await api().POST(ICONS, { params: { path }, body: { file_name: file.name, file: btoa(bytes.join('')) } });
  }
  return (
    <>
      <PageHead
        title="Icons"
        about="Images for the catalog's blueprints. Give one to a blueprint under Blueprints."
      >
        <AddButton noun="icon" action={upload}>
          <TextField
            ref={input}
            label="File"
            path="file"
            type="file"
            accept=".svg,.png,.jpg,.jpeg,.gif,.webp"
            required
            hint="At most 256 KB."
          />
        </AddButton>
      </PageHead>
      <PagedTable
        list={list}
        noun="icons"
        columns={['File', 'Key', 'Actions']}
        empty={<Empty icon={Image} title="No icons yet" />}
      >
        {({ file_name, key }) => (
          <tr key={key}>
            <th scope="row">{file_name}</th>
            <td className="muted">{key}</td>
            <td className="actions">
              <DialogButton
                verb="Delete"
                look="borderless"
                destroys
                title={`Delete ${file_name}?`}
                action={() => api().DELETE(ICONS, { params: { path, query: { key } } })}
              >
                <p>It is taken off its blueprints.</p>
              </DialogButton>
            </td>
          </tr>
        )}
      </PagedTable>
    </>
  );
}
