import { useSearchParams } from 'react-router';

type ListState<Filters> = Filters & {
  /** From 0. The address counts from 1. */
  page: number;
};

/** A list's search, filters and page, which the address keeps. Changing a filter goes back to the first page. */
export function useListState<Filters extends Record<string, string>>(
  defaults: Filters,
): [ListState<Filters>, (changes: Partial<Filters> | { page: number }) => void] {
  const [search, setSearch] = useSearchParams();
  const filters = Object.entries(defaults).map(([name, fallback]) => [name, search.get(name) ?? fallback]);
  const page = search.get('page') ?? '';

  function change(changes: Partial<Filters> | { page: number }): void {
    // The address is ahead of `search` when two changes come before the next render.
    const next = new URLSearchParams(location.search);
    next.delete('page');
    for (const [name, value] of Object.entries<string | number | undefined>(changes)) {
      if (!value ? (defaults[name] ?? '') === '' : value === defaults[name]) next.delete(name);
      else next.set(name, typeof value === 'number' ? String(value + 1) : (value ?? ''));
    }
    setSearch(next, { replace: true, preventScrollReset: !('page' in changes) });
  }
  return [
    { ...(Object.fromEntries(filters) as Filters), page: /^[1-9]\d{0,5}$/.test(page) ? Number(page) - 1 : 0 },
    change,
  ];
}
