const names = new Map<string, string>();

/**
 * A statement with a name is planned once for each connection. Ours get one: they are few, and find rows by key.
 * Prisma's, which name the schema, get none: they come in endless shapes, and a list's best plan depends on its values.
 */
export function nameStatement({ sql }: { sql: string }): string {
  if (sql.includes('"public".')) return '';
  const name = names.get(sql) ?? `s${String(names.size)}`;
  names.set(sql, name);
  return name;
}
