import { Play, Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Schemas } from '../../client/index.ts';
import { PagedTable, usePagedList } from '../records/paged-list.tsx';
import { PublishButton } from '../repositories/publish-button.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { pathTo } from '../shell/paths.ts';
import { count } from '../ui/count.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Empty } from '../ui/empty.tsx';
import { Problems } from '../ui/notice.tsx';
import { PageHead } from '../ui/page-head.tsx';

type Blueprint = Schemas['Blueprint'];

const SCOPES = { space: 'The space', env: 'An environment', env_resource: 'A resource' };

export function WorkflowsPage(): ReactNode {
  const { space } = useAccess();
  const list = usePagedList(['workflows', space], (paging) =>
    api().GET('/api/spaces/{space}/blueprints', {
      params: { path: { space }, query: { ...paging, sub_type: 'workflow', wait: 0, check: true } },
    }),
  );
  return (
    <>
      <PageHead
        title="Workflows"
        about="Jobs that run once and finish. To run one on an environment, open the environment's Workflows tab."
      >
        <Link className="button" to={pathTo(space, 'workflows', 'runs')}>
          All runs
        </Link>
      </PageHead>
      <PagedTable
        list={list}
        noun="workflows"
        columns={['Name', 'Runs on', 'Triggers', 'State', 'Actions']}
        empty={
          <Empty icon={Workflow} title="No workflows yet">
            <p>
              A workflow is a blueprint with a <code>workflow</code> map. Members see it once it is enabled or
              published.
            </p>
          </Empty>
        }
      >
        {(blueprint) => <Row key={`${blueprint.repository_name}/${blueprint.path}`} blueprint={blueprint} />}
      </PagedTable>
    </>
  );
}

function Row({ blueprint }: { blueprint: Blueprint }): ReactNode {
  const { space, isMember, isSpaceAdmin } = useAccess();
  const {
    name,
    repository_name: repository,
    scope = 'space',
    workflow,
    errors,
    warnings,
    missing = [],
  } = blueprint;
  const isValid = errors.length === 0;
  const filter = new URLSearchParams({ workflow: name, repository });
  return (
    <tr>
      <th scope="row">
        <Link to={`${pathTo(space, 'workflows', 'runs')}?${filter.toString()}`}>{name}</Link>
        <p className="detail">
          {repository} · {blueprint.path}
        </p>
      </th>
      <td className="wraps">
        {SCOPES[scope]}
        {workflow?.labels_selector && <p className="detail">Labels: {workflow.labels_selector}</p>}
        {workflow && workflow.resource_types.length > 0 && (
          <p className="detail">Types: {workflow.resource_types.join(', ')}</p>
        )}
      </td>
      <td className="wraps">
        {workflow?.triggers.map((trigger, index) => (
          <p key={index}>{describeTrigger(trigger)}</p>
        ))}
      </td>
      <td className="wraps">
        <State blueprint={blueprint} />
        <Problems tone="bad" problems={[...errors, ...missing]} />
        {warnings.length > 0 && (
          <details>
            <summary>{count(warnings.length, 'warning')}</summary>
            <Problems tone="warn" problems={warnings} />
          </details>
        )}
      </td>
      <td className="actions">
        {isMember && scope === 'space' && isValid && (
          <Link
            className="button borderless"
            aria-label={`Run ${name}`}
            to={pathTo(space, 'catalog', repository, name)}
          >
            <Play /> Run
          </Link>
        )}
        {isSpaceAdmin && scope === 'space' && (blueprint.enabled || isValid) && (
          <PublishButton blueprint={blueprint} />
        )}
        {isSpaceAdmin && scope !== 'space' && (blueprint.launch_allowed === true || isValid) && (
          <EnableButton blueprint={blueprint} />
        )}
      </td>
    </tr>
  );
}

function describeTrigger(trigger: Schemas['WorkflowDefinition']['triggers'][number]): string {
  switch (trigger.type) {
    case 'manual':
      return trigger.groups.length > 0 ? `By hand, for ${trigger.groups.join(', ')}` : 'By hand';
    case 'cron':
      return `Cron ${trigger.cron}${trigger.overridable ? ', overridable' : ''}`;
    case 'event':
      return `On ${trigger.events.join(', ')}`;
  }
}

function State({
  blueprint: { scope, enabled: isPublished, workflow },
}: {
  blueprint: Blueprint;
}): ReactNode {
  if (scope === 'space')
    return isPublished ? (
      <span className="status pill good">Published</span>
    ) : (
      <span className="muted">Not published</span>
    );
  if (!workflow?.enabled_by) return <span className="muted">Disabled</span>;
  return (
    <>
      <span className="status pill good">Enabled</span>
      <p className="detail">by {workflow.enabled_by}</p>
    </>
  );
}

function EnableButton({
  blueprint: { name, repository_name, launch_allowed: isEnabled },
}: {
  blueprint: Blueprint;
}): ReactNode {
  const { space } = useAccess();
  const verb = isEnabled ? 'Disable' : 'Enable';
  const body = { blueprint_name: name, repository_name, launch_allowed: !isEnabled };
  return (
    <DialogButton
      // An open dialog must not turn into its opposite when someone else makes the same change.
      key={verb}
      verb={verb}
      look="borderless"
      title={`${verb} ${name}?`}
      action={() =>
        api().PUT('/api/spaces/{space}/catalog/launch_allowed', { params: { path: { space } }, body })
      }
    >
      <p>
        {isEnabled
          ? 'No more runs start, by hand or by its triggers. Those that have started go on.'
          : 'It attaches to every matching environment. Its triggers run it with your rights, also after later commits.'}
      </p>
    </DialogButton>
  );
}
