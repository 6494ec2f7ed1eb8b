import { useQuery } from '@tanstack/react-query';
import { Fragment, type ReactNode } from 'react';
import { type Environment, unwrap } from '../../client/index.ts';
import { api } from '../session/session.ts';
import { Card } from '../ui/card.tsx';
import { useEnvironmentRef } from './queries.ts';
import { Values } from './values.tsx';

/** Under the headings of the blueprint's form. */
export function Inputs({ environment }: { environment: Environment }): ReactNode {
  const path = useEnvironmentRef();
  const { inputs } = environment.details.definition;
  const form = useQuery({
    queryKey: ['input sections', path, environment.revision],
    queryFn: () =>
      unwrap(api().GET('/api/spaces/{space}/environments/{id}/input_form', { params: { path } })),
    enabled:
      inputs.length > 0 && environment.permissions.operate && !environment.details.state.execution.end_time,
    staleTime: 'static',
  });
  if (inputs.length === 0) return null;
  const sections = (form.data?.sections ?? [])
    .map((section) => ({
      title: [section.category, section.name].filter(Boolean).join(' · '),
      values: inputs.filter(({ name }) => section.inputs.includes(name)),
    }))
    .filter(({ title, values }) => title && values.length > 0);
  return (
    <Card title="Inputs">
      <Values values={inputs.filter((input) => !sections.some(({ values }) => values.includes(input)))} />
      {sections.map(({ title, values }) => (
        <Fragment key={title}>
          <h3 className="values-title">{title}</h3>
          <Values values={values} />
        </Fragment>
      ))}
    </Card>
  );
}
