import { ArrowRight, LayoutGrid, SearchX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import type { Schemas } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { pathTo } from '../shell/paths.ts';
import { count } from '../ui/count.ts';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { SearchBox } from '../ui/search-box.tsx';
import { useBlueprints } from './use-blueprints.ts';

export function CatalogPage(): ReactNode {
  const { space, isDeveloper } = useAccess();
  const blueprints = useBlueprints(space);
  const [search, setSearch] = useState('');
  return (
    <>
      <PageHead title="Catalog" about="Choose a blueprint to launch an environment from.">
        <SearchBox label="Search blueprints" value={search} onChange={setSearch} />
      </PageHead>
      <Loaded query={blueprints}>
        {(all) => {
          const usable = all.filter(({ errors }) => errors.length === 0);
          const found = usable.filter((blueprint) => matches(blueprint, search));
          if (usable.length === 0)
            return (
              <Empty icon={LayoutGrid} title="No blueprints to launch yet">
                <p>
                  {isDeveloper
                    ? 'Blueprints come from git repositories.'
                    : "The space's admins publish blueprints here."}
                </p>
                {isDeveloper && (
                  <Link className="button primary" to={pathTo(space, 'repositories')}>
                    Go to repositories
                  </Link>
                )}
              </Empty>
            );
          if (found.length === 0) return <Empty icon={SearchX} title={`No blueprint matches “${search}”`} />;
          const drafts = found.filter(({ enabled }) => !enabled);
          return (
            <>
              <Cards blueprints={found.filter(({ enabled }) => enabled)} />
              <Cards title="Not published" blueprints={drafts.filter(({ generated }) => !generated)} />
              <Cards
                title="Generated from playbooks and modules, not published"
                blueprints={drafts.filter(({ generated }) => generated)}
              />
            </>
          );
        }}
      </Loaded>
    </>
  );
}

function Cards({ title, blueprints }: { title?: string; blueprints: Schemas['Blueprint'][] }): ReactNode {
  if (blueprints.length === 0) return null;
  return (
    <>
      <h2 className={title ? 'section-title' : 'unseen'}>{title ?? 'Published'}</h2>
      <ul className="cards">
        {blueprints.map((blueprint) => (
          <BlueprintCard key={`${blueprint.repository_name}/${blueprint.name}`} blueprint={blueprint} />
        ))}
      </ul>
    </>
  );
}

function matches(
  { name, display_name, description, repository_name, grains }: Schemas['Blueprint'],
  search: string,
): boolean {
  const text = [name, display_name, description, repository_name, ...grains.map(({ kind }) => kind)]
    .join(' ')
    .toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

function BlueprintCard({ blueprint }: { blueprint: Schemas['Blueprint'] }): ReactNode {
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
