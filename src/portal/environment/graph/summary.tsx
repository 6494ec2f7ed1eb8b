import type { ReactNode } from 'react';
import type { Grain } from '../../../client/index.ts';
import { Notice, ProblemText } from '../../ui/notice.tsx';
import { Status } from '../../ui/status.tsx';
import { isIn, leavesOf, nameSome } from '../grains.ts';

export function Tally({ grains }: { grains: Grain[] }): ReactNode {
  const leaves = leavesOf(grains);
  return (
    <ul className="facts small">
      {[...new Set(leaves.map(({ state }) => state.current_state))].map((state) => (
        <li key={state}>
          <Status plain state={state} /> {leaves.filter((grain) => isIn(grain, state)).length}
        </li>
      ))}
    </ul>
  );
}

/** Each reason why queued runs have not started, once. */
export function Waits({ grains }: { grains: Grain[] }): ReactNode {
  const reasons = new Map(grains.flatMap(({ waiting }) => (waiting ? [[waiting.message, waiting]] : [])));
  return [...reasons].map(([message, problem]) => (
    <Notice key={message} tone="info">
      <strong>{nameSome(grains.filter(({ waiting }) => waiting?.message === message))}</strong>
      <ProblemText problem={problem} />
    </Notice>
  ));
}
