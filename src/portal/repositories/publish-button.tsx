import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { Failure } from '../ui/notice.tsx';
import { useToast } from '../ui/toasts.tsx';
import { useSubmit } from '../ui/use-submit.tsx';

export function PublishButton({
  blueprint: { name, repository_name, enabled },
}: {
  blueprint: Schemas['Blueprint'];
}): ReactNode {
  const { space } = useAccess();
  const toast = useToast();
  const verb = enabled ? 'Unpublish' : 'Publish';
  const title = `${verb} ${name}`;
  const toggle = useSubmit(
    () =>
      enabled
        ? api().DELETE('/api/spaces/{space}/catalog/{name}', {
            params: { path: { space, name }, query: { repository_name } },
          })
        : api().POST('/api/spaces/{space}/catalog', {
            params: { path: { space } },
            body: { blueprint_name: name, repository_name },
          }),
    { title, onRefused: (error) => toast(title, <Failure error={error} />) },
  );
  return (
    <button
      className="button borderless"
      aria-label={title}
      aria-disabled={toggle.isPending}
      onClick={({ detail }) => detail < 2 && toggle.submit()}
    >
      {verb}
    </button>
  );
}
