import { type ReactNode, useState } from 'react';
import { useAccess } from '../session/use-access.ts';
import { Segments } from '../ui/segments.tsx';

/** Whose settings: the space's or the account's. */
export interface Level {
  space: string;
  inAccount: boolean;
}

/** The level, and for account admins the switch that chooses it. */
export function useLevel(): [Level, ReactNode] {
  const { space, isAccountAdmin } = useAccess();
  const [chosen, setChosen] = useState('This space');
  return [
    { space, inAccount: chosen === 'Account' },
    isAccountAdmin && (
      <Segments label="Level" options={['This space', 'Account']} value={chosen} onChange={setChosen} />
    ),
  ];
}
