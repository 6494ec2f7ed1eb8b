import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleMinus,
  CirclePause,
  CircleX,
  LoaderCircle,
  type LucideIcon,
  Pencil,
  Power,
  TriangleAlert,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { EnvironmentStatus, Grain, Run, Schemas } from '../../client/index.ts';

export type State =
  | EnvironmentStatus
  | Grain['state']['current_state']
  | Run['status']
  | Schemas['Task' | 'Repository' | 'Agent']['status']
  | 'changed';

type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'idle';

const LOOKS: [Tone, LucideIcon, State[]][] = [
  ['good', CircleCheck, ['Active', 'Deployed', 'succeeded', 'ok', 'Connected', 'active']],
  ['busy', LoaderCircle, ['Launching', 'Updating', 'Terminating', 'Deploying', 'running', 'Syncing']],
  [
    'bad',
    CircleX,
    [
      'Failed',
      'Terminating Failed',
      'failed',
      'timed_out',
      'interrupted',
      'unreachable',
      'Error',
      'disconnected',
    ],
  ],
  ['bad', TriangleAlert, ['Active With Error']],
  ['warn', CirclePause, ['Awaiting', 'draining']],
  ['warn', Pencil, ['changed']],
  ['warn', Ban, ['Cancelled', 'cancelled']],
  ['idle', Ban, ['Blocked']],
  ['idle', CircleMinus, ['Skipped', 'Not Deployed', 'skipped', 'ignored']],
  ['idle', Power, ['Ended', 'Force Ended', 'Terminated']],
];

/** A state is always an icon and a word, besides its colour. */
export function Status({ state, plain }: { state: State; plain?: boolean }): ReactNode {
  const [tone, Icon] = lookOf(state);
  const words = state.replace('_', ' ').toLowerCase();
  return (
    <span className={`status ${tone} ${plain ? '' : 'pill'}`}>
      <Icon />
      {words.charAt(0).toUpperCase() + words.slice(1)}
    </span>
  );
}

export function lookOf(state: State): [Tone, LucideIcon, ...unknown[]] {
  return LOOKS.find(([, , states]) => states.includes(state)) ?? ['idle', CircleDashed];
}
