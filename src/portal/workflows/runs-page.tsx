import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { PageHead } from '../ui/page-head.tsx';
import { useListState } from '../ui/use-list-state.ts';
import { RunTable } from './run-table.tsx';

export function WorkflowRunsPage(): ReactNode {
  const [{ workflow, repository }, change] = useListState({ workflow: '', repository: '' });
  return (
    <>
      <PageHead title="Workflow runs" about="Newest first." />
      <RunTable filter={{ workflow_name: workflow || undefined, repository_name: repository || undefined }}>
        {workflow && (
          <button
            className="button"
            title="Show every workflow"
            onClick={() => change({ workflow: '', repository: '' })}
          >
            Only {workflow} <X />
          </button>
        )}
      </RunTable>
    </>
  );
}
