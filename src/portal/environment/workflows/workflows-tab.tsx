import { useQuery } from '@tanstack/react-query';
import { Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { unwrap } from '../../../client/index.ts';
import { api } from '../../session/session.ts';
import { pathTo } from '../../shell/paths.ts';
import { Card } from '../../ui/card.tsx';
import { Empty } from '../../ui/empty.tsx';
import { Loaded } from '../../ui/loaded.tsx';
import { RunTable } from '../../workflows/run-table.tsx';
import { keyOf, useEnvironmentRef } from '../queries.ts';
import { AttachmentRow } from './attachment-row.tsx';

export function WorkflowsTab(): ReactNode {
  const path = useEnvironmentRef();
  const list = useQuery({
    queryKey: [...keyOf(path), 'workflows'],
    queryFn: () =>
      unwrap(api().GET('/api/spaces/{space}/environments/{id}/workflows_v2', { params: { path } })),
  });
  return (
    <>
      <Card title="Workflows">
        <Loaded query={list}>
          {(attachments) =>
            attachments.length === 0 ? (
              <Empty icon={Workflow} title="No workflow is attached">
                <p>
                  A workflow attaches once it is enabled, if its selector matches this environment's labels.
                </p>
                <Link className="button" to={pathTo(path.space, 'workflows')}>
                  Go to the space's workflows
                </Link>
              </Empty>
            ) : (
              <ul className="divided">
                {attachments.map((attachment) => (
                  <AttachmentRow
                    key={`${attachment.blueprint_store}/${attachment.blueprint_name}`}
                    attachment={attachment}
                  />
                ))}
              </ul>
            )
          }
        </Loaded>
      </Card>
      <RunTable filter={{ environment_id: path.id }} />
    </>
  );
}
