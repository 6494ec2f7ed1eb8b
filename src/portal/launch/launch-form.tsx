import { Rocket } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { type Problem, type Schemas, unwrap } from '../../client/index.ts';
import { findLosses, isRequired } from '../inputs/edits.ts';
import { InputFields } from '../inputs/input-fields.tsx';
import { ReferenceFields } from '../inputs/reference-fields.tsx';
import { requestReferences } from '../inputs/references.ts';
import { TagField } from '../inputs/tag-field.tsx';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { pathTo } from '../shell/paths.ts';
import { Card } from '../ui/card.tsx';
import { TextField } from '../ui/field.tsx';
import { Form, FormFailure, SubmitButton } from '../ui/form.tsx';
import { problemsOf, refusal } from '../ui/problems.ts';
import type { OnceHeaders } from '../ui/use-submit.tsx';
import { CurlCard } from './curl-card.tsx';
import { DurationField } from './duration-field.tsx';
import { PlanCard } from './plan-card.tsx';
import { usePlan } from './queries.ts';
import { buildLaunch, type Draft, durationOf, placeProblem } from './request.ts';
import {
  findWorkflowLosses,
  requestWorkflows,
  useLaunchWorkflows,
  WorkflowFields,
} from './workflow-fields.tsx';

interface Props {
  blueprint: Schemas['Blueprint'];
  form: Schemas['InputForm'];
  draft: Draft;
  isBlocked: boolean;
  onChange: (draft: Draft) => void;
  /** Shown above the plan. */
  children: ReactNode;
}

export function LaunchForm({ blueprint, form, draft, isBlocked, onChange, children }: Props): ReactNode {
  const { space } = useAccess();
  const navigate = useNavigate();
  const { policies } = blueprint;
  const { edits } = draft;
  // What was entered in a field that has since been hidden is not sent.
  const shown = form.inputs.filter(({ name }) => form.sections.some(({ inputs }) => inputs.includes(name)));
  const fields = shown.map((input) => ({ input }));
  const workflows = useLaunchWorkflows(blueprint).data ?? [];
  const tags = blueprint.tags.filter(({ scope }) => scope === 'environment');
  const verb = blueprint.scope ? 'Run' : 'Launch';
  const body = {
    ...buildLaunch(blueprint, draft, fields),
    ...requestReferences(form.env_references, draft.references),
    ...requestWorkflows(workflows, draft.workflows),
  };
  const missing = [
    ...fields
      .filter((field) => isRequired(field) && !edits.has(field.input.name))
      .map(({ input }) => input.name),
    ...form.env_references.map(({ name }) => name).filter((name) => !draft.references?.get(name)),
  ];
  const plan = usePlan(!isBlocked && (missing.length === 0 || edits.size > 0) ? body : undefined);
  const place = (error: Error | null): Problem[] =>
    problemsOf(error).map((problem) => placeProblem(problem, fields, edits));
  // An input that has not been reached yet is no mistake until the launch.
  const problems = place(plan.error).filter(
    ({ code }) => code !== 'missing_input' && code !== 'missing_reference',
  );

  async function launch(headers: OnceHeaders): Promise<Schemas['Launched']> {
    const losses = [...findLosses(fields, edits), ...findWorkflowLosses(workflows, draft.workflows)];
    if (losses.length > 0) throw refusal(...losses);
    const params = { path: { space } };
    return unwrap(api().POST('/api/spaces/{space}/environments', { params, headers, body })).catch(
      (error: unknown) => Promise.reject(refusal(...place(error as Error))),
    );
  }
  return (
    <div className="columns even">
      <Form
        title={`${verb} ${blueprint.display_name}`}
        action={(_values, { headers }) => launch(headers)}
        onDone={({ id }) => void navigate(pathTo(space, 'environments', id))}
      >
        <Card title={blueprint.scope ? 'Run' : 'Environment'}>
          <div className="card-body pair">
            <TextField
              label="Name"
              path="environment_name"
              placeholder="Generated if left empty"
              problem={problems.find(({ path }) => path === 'environment_name')}
              value={draft.name}
              onChange={({ target }) => onChange({ ...draft, name: target.value })}
            />
            <DurationField
              policies={policies}
              value={durationOf(draft, policies)}
              onChange={(duration) => onChange({ ...draft, duration })}
            />
          </div>
          {form.env_references.length > 0 && (
            <div className="card-body stack">
              <ReferenceFields
                declared={form.env_references}
                choices={draft.references}
                problems={problems}
                onChange={(references) => onChange({ ...draft, references })}
              />
            </div>
          )}
          {fields.length > 0 && (
            <div className="card-body stack">
              <InputFields
                {...{ fields, edits, problems }}
                sections={form.sections}
                onChange={(next) => onChange({ ...draft, edits: next })}
              />
            </div>
          )}
          {tags.length > 0 && (
            <div className="card-body stack">
              {tags.map((tag) => (
                <TagField
                  key={tag.name}
                  tag={tag}
                  initial={draft.tags?.[tag.name]}
                  placeholder={tag.default_value ? `Default: ${tag.default_value}` : 'None'}
                  onChange={(value) => onChange({ ...draft, tags: { ...draft.tags, [tag.name]: value } })}
                />
              ))}
            </div>
          )}
          {workflows.length > 0 && (
            <div className="card-body stack">
              <WorkflowFields
                workflows={workflows}
                drafts={draft.workflows}
                onChange={(next) => onChange({ ...draft, workflows: next })}
              />
            </div>
          )}
          <div className="card-body stack">
            <FormFailure />
            <div className="row spread">
              <span className="muted small">
                {isBlocked
                  ? 'Choose “Use the newer commit” first.'
                  : policies.max_active_environments !== undefined &&
                    `${blueprint.num_of_active_environments} of at most ${policies.max_active_environments} environments are live.`}
              </span>
              <SubmitButton disabled={isBlocked}>
                <Rocket /> {verb}
              </SubmitButton>
            </div>
          </div>
        </Card>
      </Form>
      <div className="stack">
        {children}
        {!isBlocked && <PlanCard plan={plan} missing={missing} />}
        <CurlCard launch={body} inputs={shown} workflows={workflows} />
      </div>
    </div>
  );
}
