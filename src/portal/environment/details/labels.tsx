import { useQuery } from '@tanstack/react-query';
import { Pencil, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type Environment, unwrap } from '../../../client/index.ts';
import { api } from '../../session/session.ts';
import { Card } from '../../ui/card.tsx';
import { FormDialog } from '../../ui/dialog.tsx';
import { problemAt, refusal } from '../../ui/problems.ts';
import { Rows } from '../../ui/rows.tsx';
import { useEnvironmentRef } from '../queries.ts';

type Label = Environment['details']['definition']['labels'][number];

export function Labels({ environment }: { environment: Environment }): ReactNode {
  const { labels } = environment.details.definition;
  const [edited, setEdited] = useState<Label[]>();
  const tools = environment.permissions.operate && (
    <button
      className="button"
      aria-haspopup="dialog"
      onClick={() => setEdited(labels.filter((label) => !label.system_label))}
    >
      <Pencil /> Edit labels
    </button>
  );
  return (
    <Card title="Labels" tools={tools}>
      <p className="card-body message">
        {labels.map(describeLabel).join('\n') || <span className="muted">There are none.</span>}
      </p>
      {edited && <LabelDialog before={edited} onClose={() => setEdited(undefined)} />}
    </Card>
  );
}

export function describeLabel({ key, value }: Label): string {
  return value ? `${key}: ${value}` : key;
}

/** It sends only the differences from `before`, so labels that others add meanwhile stay. */
function LabelDialog({ before, onClose }: { before: Label[]; onClose: () => void }): ReactNode {
  const params = { path: useEnvironmentRef() };
  const [rows, setRows] = useState(before.map(({ key, value }) => [key, value]));
  const { data: suggested = [] } = useQuery({
    queryKey: ['account labels'],
    queryFn: () => unwrap(api().GET('/api/environments/labels')),
  });
  async function save(): Promise<void> {
    const after = rows
      .map(([key = '', value = '']) => ({ key: key.trim(), value }))
      .filter(({ key, value }) => key || value);
    if (after.some(({ key }) => !key)) throw refusal(problemAt('labels', 'Each label needs a key.'));
    const removed = without(before, after);
    // Removing a label that has no value removes every label with its key.
    const kept = before.filter(({ key }) => !removed.some((label) => label.key === key && !label.value));
    await api().PUT('/api/spaces/{space}/environments/{id}/labels', {
      params,
      body: { added_labels: without(after, kept), removed_labels: removed },
    });
  }
  return (
    <FormDialog title="Edit the labels" verb="Save" action={save} onClose={onClose}>
      <Rows label="Labels" columns={['Key', 'Value']} rows={rows} onChange={setRows} />
      {suggested.length > 0 && (
        <div className="row tight" role="group" aria-label="Suggested labels">
          {suggested.map((label, index) => (
            <button
              key={index}
              type="button"
              className="button"
              onClick={() => setRows([...rows, [label.key, label.value]])}
            >
              <Plus /> {describeLabel(label)}
            </button>
          ))}
        </div>
      )}
    </FormDialog>
  );
}

function without(labels: Label[], others: Label[]): Label[] {
  return labels.filter(
    ({ key, value }) => !others.some((other) => other.key === key && other.value === value),
  );
}
