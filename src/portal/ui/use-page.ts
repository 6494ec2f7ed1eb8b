import { useSearchParams } from 'react-router';

/** A list's page, from 0. The address keeps it, and counts from 1. */
export function usePage(): [number, (page: number) => void] {
  const [search, setSearch] = useSearchParams();
  const given = search.get('page') ?? '';
  function setPage(page: number): void {
    const next = new URLSearchParams(search);
    if (page === 0) next.delete('page');
    else next.set('page', String(page + 1));
    setSearch(next);
  }
  return [/^[1-9]\d{0,5}$/.test(given) ? Number(given) - 1 : 0, setPage];
}
