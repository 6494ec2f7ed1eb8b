import { useMutation } from '@tanstack/react-query';
import { Rocket } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { type Schemas, unwrap } from '../../client/index.ts';
import { useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { pathTo } from '../shell/paths.ts';
import { Card } from '../ui/card.tsx';
import { TextField } from '../ui/field.tsx';
import { submitTo } from '../ui/form-values.ts';
import { Failure, problemsOf } from '../ui/notice.tsx';
import { CurlCard } from './curl-card.tsx';
import { DurationField } from './duration-field.tsx';
import { InputField } from './input-field.tsx';
import { PlanCard, usePlan } from './plan-card.tsx';
import { buildLaunch, type Draft, isRequired } from './request.ts';

export function LaunchForm({ item: { details, policies } }: { item: Schemas['CatalogItem'] }): ReactNode {
  const { space } = useAccess();
  const navigate = useNavigate();
  const [draft, setDraft] = useState<Draft>({
    name: '',
    duration: policies.default_duration ?? policies.max_duration ?? '',
    inputs: new Map(),
  });
  const body = buildLaunch(details, draft);
  const missing = details.inputs.filter((input) => isRequired(input) && !draft.inputs.has(input.name));
  const plan = usePlan(space, missing.length === 0 || draft.inputs.size > 0 ? body : undefined);
  const launch = useMutation({
    mutationFn: () =>
      unwrap(api().POST('/api/spaces/{space}/environments', { params: { path: { space } }, body })),
  });
  const change = (changes: Partial<Draft>): void => {
    setDraft({ ...draft, ...changes });
    if (launch.isError) launch.reset();
  };
  // An input that has not been reached yet is no mistake until the launch.
  const problems = launch.error
    ? problemsOf(launch.error)
    : problemsOf(plan.error).filter(({ code }) => code !== 'missing_input');

  return (
    <div className="columns even">
      <form
        onSubmit={submitTo(() =>
          launch.mutate(undefined, {
            onSuccess: ({ id }) => void navigate(pathTo(space, 'environments', id)),
          }),
        )}
      >
        <Card title="Environment">
          <div className="card-body pair">
            <TextField
              label="Name"
              placeholder="Generated if left empty"
              value={draft.name}
              onChange={({ target }) => change({ name: target.value })}
            />
            <DurationField
              policies={policies}
              value={draft.duration}
              onChange={(duration) => change({ duration })}
            />
          </div>
          {details.inputs.length > 0 && (
            <div className="card-body stack">
              {details.inputs.map((input) => (
                <InputField
                  key={input.name}
                  input={input}
                  value={draft.inputs.get(input.name) ?? input.default_value ?? ''}
                  problem={problems.find(({ path }) => path === `inputs.${input.name}`)}
                  onChange={(value) => change({ inputs: new Map(draft.inputs).set(input.name, value) })}
                />
              ))}
            </div>
          )}
          <div className="card-body stack">
            <Failure error={launch.error} />
            <div className="row spread">
              <span className="muted small">
                {policies.max_active_environments !== undefined &&
                  `${details.num_of_active_environments} of at most ${policies.max_active_environments} environments are live.`}
              </span>
              <button className="button primary" disabled={launch.isPending || launch.isSuccess}>
                <Rocket /> Launch
              </button>
            </div>
          </div>
        </Card>
      </form>
      <div className="stack">
        <PlanCard plan={plan} missing={missing.map(({ name }) => name)} />
        <CurlCard launch={body} inputs={details.inputs} />
      </div>
    </div>
  );
}
