import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { type Environment, type Schemas, unwrap } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { Card } from '../ui/card.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { Problems } from '../ui/notice.tsx';

type Presentation = Schemas['Presentation'];

/** A catalog's icons are read in turn, so that a slow repository takes up one of the browser's connections at most. */
let lastIcon: Promise<unknown> = Promise.resolve();

export function useBlueprintPresentation(
  { name, repository_name, commit, has_icon, custom_icon_key }: Schemas['Blueprint'],
  iconOnly = false,
): UseQueryResult<Presentation> {
  const { space } = useAccess();
  const params = { path: { space, name }, query: { repository_name, icon_only: iconOnly } };
  return useQuery({
    queryKey: ['presentation', params, commit, custom_icon_key],
    queryFn({ signal }) {
      const read = (): Promise<Presentation> =>
        unwrap(api().GET('/api/spaces/{space}/catalog/{name}/presentation', { params, signal }));
      return iconOnly ? (lastIcon = lastIcon.then(read, read)) : read();
    },
    enabled: has_icon || !iconOnly,
    staleTime: 'static',
  });
}

export function useEnvironmentPresentation({ id, details }: Environment): UseQueryResult<Presentation> {
  const params = { path: { space: useAccess().space, id } };
  return useQuery({
    queryKey: [
      'presentation',
      params,
      details.state.drift.asset.deployed_commit_sha,
      details.computed_status,
    ],
    queryFn: () => unwrap(api().GET('/api/spaces/{space}/environments/{id}/presentation', { params })),
    placeholderData: (earlier) => earlier,
    staleTime: 'static',
  });
}

export function BlueprintIcon({ url }: { url: string | null | undefined }): ReactNode {
  return url ? <img className="blueprint-icon" src={url} alt="" /> : null;
}

export function Instructions({
  presentation: { instructions, warnings },
}: {
  presentation: Presentation;
}): ReactNode {
  return (
    <>
      <Problems tone="warn" problems={warnings} />
      {instructions && (
        <Card title="Instructions">
          <div
            className="card-body instructions"
            role="group"
            aria-label="Text of the instructions"
            tabIndex={0}
          >
            <Markdown {...instructions} />
          </div>
        </Card>
      )}
    </>
  );
}
