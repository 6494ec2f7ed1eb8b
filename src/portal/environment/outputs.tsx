import { useMutation } from '@tanstack/react-query';
import { Eye, EyeOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Environment, isSettled, unwrap } from '../../client/index.ts';
import { mayReveal, useAccess } from '../session/access.ts';
import { api } from '../session/session.ts';
import { Card } from '../ui/card.tsx';
import { Failure } from '../ui/notice.tsx';
import { useEnvironmentRef } from './queries.ts';
import { Values } from './values.tsx';

export function Outputs({ environment }: { environment: Environment }): ReactNode {
  const access = useAccess();
  const path = useEnvironmentRef();
  const { state, computed_status: status } = environment.details;
  // Not a query: each reveal is audited, so it happens only when asked for.
  const reveal = useMutation({
    mutationFn: () =>
      unwrap(
        api().GET('/api/spaces/{space}/environments/{id}/outputs', {
          params: { path, query: { reveal: true } },
        }),
      ),
  });
  const values = state.outputs
    .toSorted((a, b) => Number(b.quick) - Number(a.quick))
    .map((output) => {
      const value = output.sensitive ? reveal.data?.[output.name] : undefined;
      if (value === undefined) return output;
      return {
        ...output,
        sensitive: false,
        value: typeof value === 'string' ? value : JSON.stringify(value),
      };
    });
  const toggle = state.outputs.some(({ sensitive }) => sensitive) &&
    mayReveal(access, environment) &&
    isSettled(status) &&
    status !== 'Awaiting' && (
      <button className="button" onClick={() => (reveal.data ? reveal.reset() : reveal.mutate())}>
        {reveal.data ? <EyeOff /> : <Eye />} {reveal.data ? 'Hide' : 'Reveal'}
      </button>
    );
  return (
    <Card title="Outputs" tools={toggle}>
      <Failure error={reveal.error} />
      {values.length > 0 ? (
        <Values values={values} />
      ) : (
        <p className="card-body muted">
          {status === 'Active' || state.current_state === 'inactive'
            ? 'There are none.'
            : 'Outputs show once the grains have deployed.'}
        </p>
      )}
    </Card>
  );
}
