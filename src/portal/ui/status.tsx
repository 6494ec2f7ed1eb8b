import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleMinus,
  CirclePause,
  CircleX,
  GitCompareArrows,
  LoaderCircle,
  type LucideIcon,
  Pencil,
  Power,
  TriangleAlert,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { EnvironmentStatus, Grain, Operation, Run, Schemas } from '../../client/index.ts';

export type State =
  | EnvironmentStatus
  | Grain['state']['current_state']
  | Run['status']
  | Schemas['Task' | 'Repository' | 'Agent' | 'EnvironmentFile']['status']
  | Operation['status']
  | Schemas['OperationGrain' | 'Approval']['status']
  | 'changed'
  | 'clean'
  | 'drifted'
  | 'check_failed'
  | 'not_checked';

export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'idle';

const LOOKS: [Tone, LucideIcon, State[]][] = [
  [
    'good',
    CircleCheck,
    ['Active', 'Deployed', 'succeeded', 'ok', 'Connected', 'active', 'clean', 'approved'],
  ],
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
      'check_failed',
    ],
  ],
  ['good', CircleCheck, ['Applied', 'Success']],
  ['busy', LoaderCircle, ['Applying', 'In Progress']],
  ['bad', TriangleAlert, ['Active With Error', 'Invalid']],
  ['warn', CirclePause, ['Awaiting', 'awaiting', 'draining', 'Held']],
  ['warn', GitCompareArrows, ['drifted']],
  ['warn', Pencil, ['changed', 'Overridden']],
  ['warn', Ban, ['Cancelled', 'cancelled', 'denied']],
  ['idle', Ban, ['Blocked']],
  ['idle', CircleMinus, ['Skipped', 'Not Deployed', 'skipped', 'ignored', 'Disabled']],
  ['idle', Power, ['Ended', 'Force Ended', 'Terminated', 'Inactive']],
];

/** A state is always an icon and a word, besides its colour. */
export function Status({ state, plain }: { state: State; plain?: boolean }): ReactNode {
  const [tone, icon] = lookOf(state);
  const words = state.replace('_', ' ').toLowerCase();
  return <Badge {...{ tone, icon, plain }} words={words.charAt(0).toUpperCase() + words.slice(1)} />;
}

export function Badge({
  tone,
  icon: Icon,
  words,
  plain,
}: {
  tone: Tone;
  icon: LucideIcon;
  words: string;
  plain?: boolean;
}): ReactNode {
  return (
    <span className={`status ${tone} ${plain ? '' : 'pill'}`}>
      <Icon />
      {words}
    </span>
  );
}

export function lookOf(state: State): [Tone, LucideIcon, ...unknown[]] {
  return LOOKS.find(([, , states]) => states.includes(state)) ?? ['idle', CircleDashed];
}
