import { useMutation } from '@tanstack/react-query';
import { Eye, EyeOff } from 'lucide-react';
import type { ReactNode } from 'react';
import {
  type Environment,
  isSettled,
  type OperationDetail,
  type Schemas,
  unwrap,
} from '../../client/index.ts';
import { api } from '../session/session.ts';
import { Card } from '../ui/card.tsx';
import { Failure } from '../ui/notice.tsx';
import { isOpen } from './grains.ts';
import { useEnvironmentRef } from './queries.ts';
import { asText, MASK, Values } from './values.tsx';

export function Outputs({
  environment,
  lastRun,
}: {
  environment: Environment;
  lastRun: string | undefined;
}): ReactNode {
  const params = { path: useEnvironmentRef(), query: { reveal: true } };
  const { state, computed_status: status } = environment.details;
  return (
    <OutputsCard
      // Hides what was revealed, whenever a deploy may have changed it.
      key={[environment.revision, status, lastRun].join()}
      outputs={state.outputs.toSorted((a, b) => Number(b.quick) - Number(a.quick))}
      isRevealable={environment.permissions.own && isSettled(status) && status !== 'Awaiting'}
      readRevealed={() => unwrap(api().GET('/api/spaces/{space}/environments/{id}/outputs', { params }))}
      placeholder={
        status === 'Active' || state.current_state === 'inactive'
          ? 'There are none.'
          : 'Outputs show once the grains have deployed.'
      }
    />
  );
}

export function ActionOutputs({
  environment,
  operation,
}: {
  environment: Environment;
  operation: OperationDetail;
}): ReactNode {
  const params = { path: { ...useEnvironmentRef(), operation: operation.id }, query: { reveal: true } };
  async function readRevealed(): Promise<Record<string, unknown>> {
    const route = '/api/spaces/{space}/environments/{id}/operations/{operation}';
    return Object.fromEntries(listOutputs(await unwrap(api().GET(route, { params }))));
  }
  return (
    <OutputsCard
      outputs={listOutputs(operation).map(([name, value]) => ({
        name,
        value: asText(value),
        sensitive: value === MASK,
      }))}
      isRevealable={environment.permissions.own}
      readRevealed={readRevealed}
      placeholder={isOpen(operation) ? 'Outputs show once the action has run.' : 'There are none.'}
    />
  );
}

/** An action that runs on several grains may give one name several values. */
function listOutputs({ grains }: OperationDetail): [string, unknown][] {
  return grains.flatMap(({ path, outputs = {} }) =>
    Object.entries(outputs).map(([name, value]): [string, unknown] => [
      grains.length > 1 ? `${path}: ${name}` : name,
      value,
    ]),
  );
}

interface Props {
  outputs: Schemas['Value'][];
  isRevealable: boolean;
  readRevealed: () => Promise<Record<string, unknown>>;
  placeholder: string;
}

function OutputsCard({ outputs, isRevealable, readRevealed, placeholder }: Props): ReactNode {
  // Not a query: each reveal is audited, so it happens only when asked for.
  const reveal = useMutation({ mutationFn: readRevealed });
  const values = outputs.map((output) => {
    const value = output.sensitive ? reveal.data?.[output.name] : undefined;
    return value === undefined ? output : { ...output, sensitive: false, value: asText(value) };
  });
  const toggle = isRevealable && outputs.some(({ sensitive }) => sensitive) && (
    <button className="button" onClick={() => (reveal.data ? reveal.reset() : reveal.mutate())}>
      {reveal.data ? <EyeOff /> : <Eye />} {reveal.data ? 'Hide' : 'Reveal'}
    </button>
  );
  return (
    <Card title="Outputs" tools={toggle}>
      <Failure error={reveal.error} />
      {values.length > 0 ? <Values values={values} /> : <p className="card-body muted">{placeholder}</p>}
    </Card>
  );
}
