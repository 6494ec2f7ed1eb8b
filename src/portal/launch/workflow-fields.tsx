import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { type Problem, type Schemas, unwrap } from '../../client/index.ts';
import { type EditableInput, findLosses, isRequired } from '../inputs/edits.ts';
import { ReferenceFields } from '../inputs/reference-fields.tsx';
import { requestReferences } from '../inputs/references.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import {
  requestSettings,
  type SettingsDraft,
  SettingsFields,
  UNCHANGED,
} from '../workflows/settings-fields.tsx';

type Workflow = Schemas['LaunchWorkflow'];

/** By `keyOf` the workflow. */
export type WorkflowDrafts = ReadonlyMap<string, SettingsDraft>;

/** Those that would attach to the environment and start by themselves. The others ask for inputs when they are run. */
export function useLaunchWorkflows({
  name,
  repository_name,
}: Schemas['Blueprint']): UseQueryResult<Workflow[]> {
  const params = { path: { space: useAccess().space }, query: { blueprint_name: name, repository_name } };
  return useQuery({
    queryKey: ['launch workflows', params],
    queryFn: () => unwrap(api().GET('/api/spaces/{space}/automation/workflows/launch_details', { params })),
    select: (all) =>
      all.filter(({ events, scheduler }) => events.length + scheduler.cron_expressions.length > 0),
  });
}

interface Props {
  workflows: Workflow[];
  drafts?: WorkflowDrafts;
  onChange: (drafts: WorkflowDrafts) => void;
}

export function WorkflowFields({ workflows, drafts, onChange }: Props): ReactNode {
  return workflows.map((workflow) => {
    const {
      events,
      env_references: declared,
      scheduler: { cron_expressions: all, fixed_crons: fixed },
    } = workflow;
    const key = keyOf(workflow);
    const fields = fieldsOf(workflow);
    const draft = drafts?.get(key) ?? UNCHANGED;
    const change = (next: SettingsDraft): void => onChange(new Map(drafts).set(key, next));
    return (
      <details key={key} className="form-section" open={declared.length > 0 || fields.some(isRequired)}>
        <summary>Workflow: {workflow.display_name}</summary>
        <div className="stack">
          {events.length > 0 && <p className="muted small">It runs on {events.join(', ')}.</p>}
          <ReferenceFields
            declared={declared}
            pathPrefix={`${key}.`}
            choices={draft.references}
            problems={[]}
            onChange={(references) => change({ ...draft, references })}
          />
          <SettingsFields
            fields={fields}
            fixedCrons={fixed}
            crons={all.filter((cron) => !fixed.includes(cron))}
            isScheduled
            pathPrefix={`${key}.`}
            draft={draft}
            onChange={change}
          />
        </div>
      </details>
    );
  });
}

/** For a launch. A workflow that the user has not touched attaches with its defaults. */
export function requestWorkflows(
  workflows: Workflow[],
  drafts?: WorkflowDrafts,
): Pick<Schemas['LaunchInput'], 'workflows_v2'> {
  const touched = workflows.flatMap((workflow) => {
    const draft = drafts?.get(keyOf(workflow));
    const named = { blueprint_name: workflow.workflow_name, blueprint_store: workflow.repository_name };
    if (!draft) return [];
    const references = requestReferences(workflow.env_references, draft.references);
    return { ...named, ...requestSettings(fieldsOf(workflow), draft), ...references };
  });
  return touched.length > 0 ? { workflows_v2: touched } : {};
}

export function findWorkflowLosses(workflows: Workflow[], drafts?: WorkflowDrafts): Problem[] {
  return workflows.flatMap((workflow) =>
    findLosses(fieldsOf(workflow), (drafts?.get(keyOf(workflow)) ?? UNCHANGED).edits).map((loss) => ({
      ...loss,
      path: `${keyOf(workflow)}.${loss.path ?? ''}`,
    })),
  );
}

function keyOf({ repository_name, workflow_name }: Workflow): string {
  return `${repository_name}/${workflow_name}`;
}

function fieldsOf({ inputs }: Workflow): EditableInput[] {
  return inputs.map((input) => ({ input }));
}
