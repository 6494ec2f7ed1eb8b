import { LayoutGrid, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Schemas } from '../../client/index.ts';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { pathTo } from '../shell/paths.ts';
import { count } from '../ui/count.ts';
import { Empty } from '../ui/empty.tsx';
import { Problems } from '../ui/notice.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { useListState } from '../ui/use-list-state.ts';
import { EditAppearance } from './appearance.tsx';
import { describePolicies, EditPolicies } from './policies.tsx';
import { PublishButton } from './publish-button.tsx';

export function BlueprintsPage(): ReactNode {
  const { space } = useAccess();
  const [{ repository }, change] = useListState({ repository: '' });
  const filter = { wait: 0, check: true, repository_name: repository || undefined };
  const list = usePagedList(
    ['blueprints', space, repository],
    (paging) =>
      api().GET('/api/spaces/{space}/blueprints', {
        params: { path: { space }, query: { ...paging, ...filter } },
      }),
    4000,
  );
  return (
    <>
      <PageHead
        title="Blueprints"
        about="Members can launch only those that are published. Policies limit how long environments last, and how many there are."
      />
      <PagedTable
        list={list}
        noun="blueprints"
        columns={['Name', 'State', 'Policies', 'Actions']}
        filters={
          repository && (
            <button
              className="button"
              title="Show every repository"
              onClick={() => change({ repository: '' })}
            >
              Only {repository} <X />
            </button>
          )
        }
        empty={
          <Empty icon={LayoutGrid} title="No blueprints yet">
            <p>They come from the blueprints, playbooks and modules of a repository.</p>
            <Link className="button" to={pathTo(space, 'repositories')}>
              Go to repositories
            </Link>
          </Empty>
        }
      >
        {(blueprint) => (
          <Row
            key={`${blueprint.repository_name}/${blueprint.path}/${blueprint.name}`}
            blueprint={blueprint}
          />
        )}
      </PagedTable>
    </>
  );
}

function Row({ blueprint }: { blueprint: Schemas['Blueprint'] }): ReactNode {
  const { space, isSpaceAdmin } = useAccess();
  const { name, repository_name, enabled, errors, warnings, missing = [] } = blueprint;
  return (
    <tr>
      <th scope="row">
        {errors.length > 0 ? name : <Link to={pathTo(space, 'catalog', repository_name, name)}>{name}</Link>}{' '}
        {blueprint.generated && <span className="tag">generated</span>}
        {blueprint.in_asset_library && <span className="tag">asset library</span>}
        <p className="detail">
          {repository_name} · {blueprint.path}
        </p>
      </th>
      <td className="wraps">
        {enabled ? (
          <span className="status pill good">Published</span>
        ) : (
          <span className="muted">Not published</span>
        )}
        <Problems tone="bad" problems={[...errors, ...missing]} />
        {warnings.length > 0 && (
          <details>
            <summary>{count(warnings.length, 'warning')}</summary>
            <Problems tone="warn" problems={warnings} />
          </details>
        )}
      </td>
      <td className="muted wraps">{describePolicies(blueprint.policies)}</td>
      <td className="actions">
        {isSpaceAdmin && (enabled || errors.length === 0) && (
          <>
            <EditAppearance blueprint={blueprint} />
            {blueprint.tags.length > 0 && (
              <Link
                className="button borderless"
                to={`${pathTo(space, 'tags')}?${new URLSearchParams({ repository: repository_name, blueprint: name }).toString()}`}
              >
                Tags
              </Link>
            )}
            <EditPolicies blueprint={blueprint} />
            <PublishButton blueprint={blueprint} />
          </>
        )}
      </td>
    </tr>
  );
}
