/** Which part of a list is wanted. Without any of these, it is the whole list. */
export interface Paging {
  skip?: number;
  take?: number;
  /** Part of a text, in any letter case. */
  search?: string;
}

export interface Paged<T> {
  items: T[];
  /** How many match, on all pages together. */
  total: number;
}

/** Pages in SQL. A page that ends the list tells the total by itself, and spares the count. */
export async function fetchPage<T>(
  { skip = 0, take }: Paging,
  find: (range: { skip: number; take?: number }) => Promise<T[]>,
  count: () => Promise<number>,
): Promise<Paged<T>> {
  const items = await find({ skip, take });
  const isLast = items.length < (take ?? Infinity) && (items.length > 0 || skip === 0);
  return { items, total: isLast ? skip + items.length : await count() };
}

/** Pages and searches a list that has to be read whole anyway. */
export function slicePage<T>(
  all: T[],
  { skip = 0, take = Infinity, search }: Paging,
  textsOf: (item: T) => (string | null | undefined)[],
): Paged<T> {
  const wanted = search?.toLowerCase();
  const matches = wanted
    ? all.filter((item) => textsOf(item).some((text) => text?.toLowerCase().includes(wanted)))
    : all;
  return { items: matches.slice(skip, skip + take), total: matches.length };
}

interface Containing {
  contains: string;
  mode: 'insensitive';
}

/** The filter for the rows that have the text in one of these columns. */
export function searching<Column extends string>(
  search: string | undefined,
  ...columns: Column[]
): { OR?: Partial<Record<Column, Containing>>[] } {
  if (!search) return {};
  return {
    OR: columns.map((column) => ({ [column]: containing(search) }) as Partial<Record<Column, Containing>>),
  };
}

export function containing(text: string): Containing {
  return { contains: escapeLike(text), mode: 'insensitive' };
}

/** Prisma passes LIKE's wildcards through. */
export function escapeLike(text: string): string {
  return text.replace(/[\\%_]/g, '\\$&');
}
