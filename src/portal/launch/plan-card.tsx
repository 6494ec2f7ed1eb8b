import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Schemas } from '../../client/index.ts';
import { Card } from '../ui/card.tsx';
import { count } from '../ui/count.ts';
import { Loaded } from '../ui/loaded.tsx';
import { Problems } from '../ui/notice.tsx';

export function PlanCard({
  plan,
  missing,
}: {
  plan: UseQueryResult<Schemas['Plan']>;
  missing: string[];
}): ReactNode {
  const shown = missing.length === 0 ? plan.data : undefined;
  return (
    <Card
      title="Plan"
      tools={
        shown && (
          <span className="muted small">
            {count(shown.order.flat().length, 'grain')} at <code>{shown.commit?.slice(0, 7)}</code>
          </span>
        )
      }
    >
      <div className="card-body stack">
        {missing.length > 0 ? (
          <p className="muted">Fill in {new Intl.ListFormat('en').format(missing)} to see what will run.</p>
        ) : (
          <Loaded query={plan}>{(data) => <Steps plan={data} />}</Loaded>
        )}
      </div>
    </Card>
  );
}

function Steps({ plan }: { plan: Schemas['Plan'] }): ReactNode {
  const grains = new Map(plan.grains.map((grain) => [grain.path, grain]));
  const skipped = plan.grains.filter(({ will_run }) => will_run === 'no').map(({ path }) => path);
  return (
    <>
      <ol className="steps">
        {plan.order.map((paths, index) => (
          <li key={index}>
            <div className="row tight">
              {paths
                .flatMap((path) => grains.get(path) ?? [])
                .map((grain) => (
                  <span key={grain.path} className="step">
                    <strong>{grain.path}</strong>
                    <span className="muted small">{describe(grain)}</span>
                  </span>
                ))}
            </div>
          </li>
        ))}
      </ol>
      {skipped.length > 0 && <p className="muted small">Skipped: {skipped.join(', ')}</p>}
      <Problems tone="warn" problems={plan.warnings} />
    </>
  );
}

function describe({ kind, agent, approvals, will_run }: Schemas['Plan']['grains'][number]): string {
  return [
    agent ? `${kind} on ${agent}` : kind,
    approvals.length > 0 && 'needs approval',
    will_run === 'depends' && 'if its condition holds',
  ]
    .filter(Boolean)
    .join(' · ');
}
