import { Tags } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { TagField } from '../inputs/tag-field.tsx';
import { EditButton } from '../records/edit-button.tsx';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { Empty } from '../ui/empty.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { useListState } from '../ui/use-list-state.ts';
import { OVERRIDERS } from './tags-page.tsx';

const OF_SPACE = '/api/spaces/{space}/settings/tags';
const OF_BLUEPRINT = '/api/spaces/{space}/repositories/{repository}/blueprints/{blueprint}/settings/tags';

/** The tags of the space, or of the blueprint that the address names. */
export function TagValuesPage(): ReactNode {
  const { space, isSpaceAdmin } = useAccess();
  const [{ repository, blueprint }] = useListState({ repository: '', blueprint: '' });
  const level = blueprint ? 'blueprint' : 'space';
  const path = { space, repository, blueprint };
  const list = usePagedList(['tag values', path], (query) =>
    api().GET(blueprint ? OF_BLUEPRINT : OF_SPACE, { params: { path, query } }),
  );
  function save(name: string, value: string | undefined): Promise<unknown> {
    const url = `${blueprint ? OF_BLUEPRINT : OF_SPACE}/{name}` as const;
    const params = { path: { ...path, name } };
    return value ? api().PUT(url, { params, body: { value } }) : api().DELETE(url, { params });
  }
  const mayOverride = ({ scope }: Schemas['TagValue']): boolean =>
    isSpaceAdmin && scope !== 'account' && (scope !== 'space' || level === 'space');
  return (
    <>
      <PageHead
        title={blueprint ? `Tags of ${blueprint}` : 'Tags'}
        about={`The values that this ${level}'s new environments get.`}
      />
      <PagedTable
        list={list}
        noun="tags"
        columns={['Name', 'Value', 'Overridden by', 'Actions']}
        empty={
          <Empty icon={Tags} title="No custom tags yet">
            <p>An account admin defines them.</p>
          </Empty>
        }
      >
        {(tag) => (
          <tr key={tag.name}>
            <th scope="row">
              {tag.name}
              <p className="detail">{tag.description}</p>
            </th>
            <td className="wraps">
              {tag.value} {tag.origin !== level && <span className="tag">from the {tag.origin}</span>}
            </td>
            <td className="muted">{OVERRIDERS[tag.scope]}</td>
            <td className="actions">
              {mayOverride(tag) && (
                <EditButton
                  item={tag}
                  title={`Override ${tag.name}`}
                  save={({ values }) => save(tag.name, values[`tags.${tag.name}`])}
                >
                  {(opened) => (
                    <TagField
                      tag={opened}
                      placeholder="No override"
                      initial={opened.origin === level ? opened.value : ''}
                    />
                  )}
                </EditButton>
              )}
            </td>
          </tr>
        )}
      </PagedTable>
    </>
  );
}
