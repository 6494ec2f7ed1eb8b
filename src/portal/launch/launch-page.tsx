import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useParams } from 'react-router';
import { type Schemas, unwrap } from '../../client/index.ts';
import { BlueprintFacts } from '../catalog/blueprint-facts.tsx';
import { BlueprintIcon, Instructions, useBlueprintPresentation } from '../catalog/presentation.tsx';
import { SearchChoices, useChoiceSearch } from '../inputs/choice-search.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { Commit } from '../ui/commit.tsx';
import { Loaded } from '../ui/loaded.tsx';
import { Notice } from '../ui/notice.tsx';
import { PageHead } from '../ui/page-head.tsx';
import { ConsumptionNotice } from './consumption-notice.tsx';
import { LaunchForm } from './launch-form.tsx';
import { useInputForm } from './queries.ts';
import { buildLaunch, type Draft } from './request.ts';

export function LaunchPage(): ReactNode {
  const { space, isMember } = useAccess();
  const { repository = '', name = '' } = useParams();
  const item = useQuery({
    queryKey: ['blueprint', space, repository, name],
    queryFn: () =>
      unwrap(
        api().GET('/api/spaces/{space}/catalog/{name}', {
          params: { path: { space, name }, query: { repository_name: repository } },
        }),
      ),
    // A new visit starts from the commit that is the latest then.
    gcTime: 0,
  });
  return (
    <>
      {!item.data && <PageHead title={isMember ? `Launch ${name}` : name} />}
      <Loaded query={item}>
        {({ details }) =>
          isMember ? (
            <Launch key={`${repository}/${name}`} latest={details} />
          ) : (
            <BlueprintFacts blueprint={details} />
          )
        }
      </Loaded>
    </>
  );
}

/** Stays at the commit that it opened with, until the user takes a newer one. */
function Launch({ latest }: { latest: Schemas['Blueprint'] }): ReactNode {
  const { isDeveloper } = useAccess();
  const [opened, setOpened] = useState(latest);
  const isBehind = opened.commit !== latest.commit;
  const { policies, num_of_active_environments } = latest;
  const blueprint = { ...opened, policies, num_of_active_environments };
  const presentation = useBlueprintPresentation(blueprint).data;

  const [draft, setDraft] = useState<Draft>({ name: '', edits: new Map() });
  // A name that is refused must not take the fields away, and secrets decide nothing about them.
  const deciding = blueprint.inputs.flatMap((input) => (input.sensitive ? [] : [{ input }]));
  const [search, setSearch] = useChoiceSearch();
  const query = useInputForm(buildLaunch(blueprint, { name: '', edits: draft.edits }, deciding), search);
  const [form, setForm] = useState<Schemas['InputForm']>();
  if (query.data?.commit === blueprint.commit && query.data !== form) setForm(query.data);

  const mustMove = isBehind && !isDeveloper;
  const move = (
    <button className="button" onClick={() => setOpened(latest)}>
      Use the newer commit
    </button>
  );
  return (
    <>
      <PageHead
        title={`${blueprint.scope ? 'Run' : 'Launch'} ${blueprint.display_name}`}
        icon={<BlueprintIcon url={presentation?.icon} />}
        about={blueprint.description}
      />
      <ConsumptionNotice blueprint={latest} />
      {isBehind && (
        <div role="status">
          <Notice tone="info" actions={move}>
            <p>
              The repository has a newer commit, <Commit id={latest.commit} />. This form shows{' '}
              <Commit id={blueprint.commit} />,{' '}
              {mustMove ? 'which only developers may still launch' : 'and launches that'}. What you have
              entered is kept.
            </p>
          </Notice>
        </div>
      )}
      {form?.commit !== blueprint.commit && <Loaded query={query}>{() => null}</Loaded>}
      {form?.commit === blueprint.commit && (
        <SearchChoices value={setSearch}>
          <LaunchForm {...{ blueprint, form, draft }} isBlocked={mustMove} onChange={setDraft}>
            {presentation && <Instructions presentation={presentation} />}
          </LaunchForm>
        </SearchChoices>
      )}
    </>
  );
}
