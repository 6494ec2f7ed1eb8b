import { createContext, useState } from 'react';
import { useSettled } from '../ui/use-settled.ts';

/** The query with which a form is read while someone searches the choices of one of its inputs. */
export interface ChoiceSearch {
  search_input?: string;
  search?: string;
}

/** Tells the page of a search. Without it, a control searches the choices that it already has. */
export const SearchChoices = createContext<((search: ChoiceSearch) => void) | undefined>(undefined);

/** The search, once typing has paused. */
export function useChoiceSearch(): [ChoiceSearch, (search: ChoiceSearch) => void] {
  const [search, setSearch] = useState<ChoiceSearch>({});
  return [JSON.parse(useSettled(JSON.stringify(search))) as ChoiceSearch, setSearch];
}
