import { createContext, use } from 'react';
import { useParams } from 'react-router';
import type { Schemas } from '../../client/index.ts';
import { type Access, accessIn } from './access.ts';

export const CallerContext = createContext<Schemas['Caller'] | undefined>(undefined);

/** The caller, in the space that the address names. */
export function useAccess(): Access {
  const caller = use(CallerContext);
  const { space = '' } = useParams();
  if (!caller) throw new Error('useAccess is for pages behind the Gate.');
  return accessIn(caller, space);
}
