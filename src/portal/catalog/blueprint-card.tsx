import { ArrowRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Schemas } from '../../client/index.ts';
import { useAccess } from '../session/use-access.ts';
import { pathTo } from '../shell/paths.ts';
import { count } from '../ui/count.ts';

export function BlueprintCard({ blueprint }: { blueprint: Schemas['Blueprint'] }): ReactNode {
  const { space } = useAccess();
  const { name, repository_name, grains, num_of_active_environments: live } = blueprint;
  return (
    <li className="card blueprint">
      <h3 className="row spread">
        <Link to={pathTo(space, 'catalog', repository_name, name)}>{blueprint.display_name}</Link>
        <ArrowRight />
      </h3>
      <p className="muted clamped">{blueprint.description ?? blueprint.path}</p>
      <div className="row spread small">
        <span className="row tight">
          {[...new Set(grains.map(({ kind }) => kind))].map((kind) => (
            <span key={kind} className="tag">
              {kind}
            </span>
          ))}
        </span>
        <span className="muted">
          {repository_name} · {count(grains.length, 'grain')}
          {live > 0 && ` · ${live} live`}
        </span>
      </div>
    </li>
  );
}
