import { Layers, Server } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import type { Grain } from '../../../client/index.ts';
import { count } from '../../ui/count.ts';
import { lookOf, Status } from '../../ui/status.tsx';
import { describeSpan } from '../../ui/time.tsx';
import { DriftStatus } from '../drift/grain-drift.tsx';
import { driftOf } from '../grains.ts';
import type { Box } from './lay-out.ts';

interface Props {
  grain: Grain;
  box: Box;
  /** How long its last run took. */
  length: number | undefined;
  resources: number;
  wait: string | undefined;
  isSelected: boolean;
}

/** The graph handles its clicks, so that only the nodes that changed are drawn again. */
export const GrainNode = memo(function GrainNode({
  grain,
  box,
  length,
  resources,
  wait,
  isSelected,
}: Props): ReactNode {
  const state = grain.waiting ? 'queued' : grain.state.current_state;
  const isGroup = Boolean(grain.grains?.length);
  const { status: drift = 'clean' } = driftOf(grain);
  return (
    <div
      className={isGroup ? 'graph-group' : 'graph-node'}
      style={{ left: box.x, top: box.y, width: box.width, height: box.height }}
    >
      <button
        className={lookOf(state)[0]}
        data-path={grain.path}
        aria-pressed={isSelected}
        tabIndex={isSelected ? 0 : -1}
        title={[`${grain.path} (${grain.kind})`, resources > 0 && count(resources, 'resource'), wait]
          .filter(Boolean)
          .join('\n')}
      >
        {isGroup && <Layers />}
        <span className="node-name">
          <strong className="cut">{grain.name}</strong>{' '}
          {resources > 0 && (
            <span className="node-resources" role="img" aria-label={count(resources, 'resource')}>
              <Server /> {resources}
            </span>
          )}
        </span>{' '}
        <span className="node-state">
          <Status plain state={state} />{' '}
          {length !== undefined && <span className="muted cut">{describeSpan(length)}</span>}
        </span>
        {!isGroup && drift !== 'clean' && (
          <span className="node-drift">
            <DriftStatus status={drift} />
          </span>
        )}
      </button>
    </div>
  );
});
