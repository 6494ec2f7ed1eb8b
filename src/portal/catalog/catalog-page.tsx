import { ArrowRight, LayoutGrid, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Problem, Schemas } from '../../client/index.ts';
import { FirstRun } from '../first-run/first-run.tsx';
import { useAccess } from '../session/access.ts';
import { pathTo } from '../shell/paths.ts';
import { count } from '../ui/count.ts';
import { Empty } from '../ui/empty.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Problems } from '../ui/notice.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { Pager } from '../ui/pager.tsx';
import { SearchBox } from '../ui/search-box.tsx';
import { useListState } from '../ui/use-list-state.ts';
import { LabelChip, QuickFilters } from './labels.tsx';
import { BlueprintIcon, useBlueprintPresentation } from './presentation.tsx';
import { useBlueprints } from './use-blueprints.ts';

const PAGE = 24;

const SECTIONS = [
  'Published',
  'Cannot be launched',
  'Not published',
  'Generated from playbooks and modules, not published',
];

export function CatalogPage(): ReactNode {
  const { space, isMember, isDeveloper, isAccountAdmin } = useAccess();
  const blueprints = useBlueprints(space);
  const [{ search, label, page }, change] = useListState({ search: '', label: '' });
  return (
    <>
      <PageHead
        title="Catalog"
        about={
          isMember
            ? 'Choose a blueprint to launch an environment from.'
            : "What the space's members can launch."
        }
      >
        <QuickFilters
          blueprints={blueprints.data ?? []}
          chosen={label}
          onChange={(name) => change({ label: name })}
        />
        <SearchBox label="Search blueprints" value={search} onChange={(text) => change({ search: text })} />
      </PageHead>
      {isAccountAdmin && !search && <FirstRun />}
      <Loaded query={blueprints}>
        {(all) => {
          const usable = all.filter(({ errors }) => isDeveloper || errors.length === 0);
          const found = usable.filter(
            (blueprint) =>
              matches(blueprint, search) && (!label || blueprint.labels.some(({ name }) => name === label)),
          );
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
          if (found.length === 0)
            return <Empty icon={SearchX} title={`No blueprint matches “${search || label}”`} />;
          const shown = found
            .toSorted((a, b) => sectionOf(a) - sectionOf(b))
            .slice(page * PAGE, (page + 1) * PAGE);
          const pages = Math.ceil(found.length / PAGE);
          return (
            <>
              {SECTIONS.map((title, index) => (
                <Cards
                  key={title}
                  title={title}
                  blueprints={shown.filter((each) => sectionOf(each) === index)}
                />
              ))}
              <Pager
                {...{ page, pages }}
                hasMore={page + 1 < pages}
                onChange={(next) => change({ page: next })}
              />
            </>
          );
        }}
      </Loaded>
    </>
  );
}

function Cards({ title, blueprints }: { title: string; blueprints: Schemas['Blueprint'][] }): ReactNode {
  if (blueprints.length === 0) return null;
  return (
    <>
      <h2 className={title === 'Published' ? 'unseen' : 'section-title'}>{title}</h2>
      <ul className="cards">
        {blueprints.map((blueprint) => (
          <BlueprintCard
            key={`${blueprint.repository_name}/${blueprint.path}/${blueprint.name}`}
            blueprint={blueprint}
          />
        ))}
      </ul>
    </>
  );
}

function sectionOf(blueprint: Schemas['Blueprint']): number {
  if (obstaclesOf(blueprint).length > 0) return 1;
  return blueprint.enabled ? 0 : blueprint.generated ? 3 : 2;
}

function obstaclesOf({ errors, missing = [] }: Schemas['Blueprint']): Problem[] {
  return [...errors, ...missing];
}

function matches(
  { name, display_name, description, repository_name, grains, labels }: Schemas['Blueprint'],
  search: string,
): boolean {
  const text = [
    name,
    display_name,
    description,
    repository_name,
    ...grains.map(({ kind }) => kind),
    ...labels.map((label) => label.name),
  ]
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
  const icon = useBlueprintPresentation(blueprint, true).data?.icon;
  const obstacles = obstaclesOf(blueprint);
  return (
    <li className="card blueprint">
      <h3 className="row spread">
        <BlueprintIcon url={icon} />
        <Link className="grow" to={pathTo(space, 'catalog', repository_name, name)}>
          {blueprint.display_name}
        </Link>
        <ArrowRight />
      </h3>
      <div className="stack tight">
        <p className="muted clamped">{blueprint.description ?? blueprint.path}</p>
        {blueprint.labels.length > 0 && (
          <p className="row tight">
            {blueprint.labels.map((label) => (
              <LabelChip key={label.name} label={label} />
            ))}
          </p>
        )}
        <Problems tone="bad" problems={obstacles.slice(0, 1)} />
        {obstacles.length > 1 && (
          <p className="muted small">Open it for {count(obstacles.length - 1, 'more problem')}.</p>
        )}
      </div>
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
