import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Schemas } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { pathTo } from '../shell/paths.ts';
import { count } from '../ui/count.ts';
import { Failure, Problems } from '../ui/notice.tsx';

export function BlueprintRow({ blueprint }: { blueprint: Schemas['Blueprint'] }): ReactNode {
  const { space, isSpaceAdmin } = useAccess();
  const { name, repository_name, enabled, errors, warnings } = blueprint;
  const toggle = useMutation({
    mutationFn: () =>
      enabled
        ? api().DELETE('/api/spaces/{space}/catalog/{name}', {
            params: { path: { space, name }, query: { repository_name } },
          })
        : api().POST('/api/spaces/{space}/catalog', {
            params: { path: { space } },
            body: { blueprint_name: name, repository_name },
          }),
  });
  const verb = enabled ? 'Unpublish' : 'Publish';
  return (
    <li className="blueprint-row stack tight">
      <div className="row">
        <strong>
          {errors.length > 0 ? (
            name
          ) : (
            <Link to={pathTo(space, 'catalog', repository_name, name)}>{name}</Link>
          )}
        </strong>
        <code className="muted grow">{blueprint.path}</code>
        {blueprint.generated && <span className="tag">generated</span>}
        {enabled && <span className="status pill good">Published</span>}
        {isSpaceAdmin && (enabled || errors.length === 0) && (
          <button
            className="button borderless"
            aria-label={`${verb} ${name}`}
            disabled={toggle.isPending}
            onClick={() => toggle.mutate()}
          >
            {verb}
          </button>
        )}
      </div>
      <Failure error={toggle.error} />
      <Problems tone="bad" problems={errors} />
      {warnings.length > 0 && (
        <details>
          <summary>{count(warnings.length, 'warning')}</summary>
          <div className="stack tight">
            <Problems tone="warn" problems={warnings} />
          </div>
        </details>
      )}
    </li>
  );
}
