import type { Queries } from '../db/database.ts';
import { isUniqueViolation } from '../db/errors.ts';
import type { CatalogLabel as Row } from '../db/generated/client.ts';
import { Refusal } from '../problem.ts';
import type { SpaceRef } from './catalog.ts';

export type CatalogLabel = Omit<Row, 'id' | 'spaceId'>;

export function listLabels(queries: Queries, space: SpaceRef): Promise<Row[]> {
  return queries.catalogLabel.findMany({ where: { spaceId: space.id }, orderBy: { name: 'asc' } });
}

export async function createLabel(queries: Queries, space: SpaceRef, label: CatalogLabel): Promise<void> {
  await queries.catalogLabel.create({ data: { ...label, spaceId: space.id } }).catch(refuseTaken(label.name));
}

/** A renamed label stays on its blueprints. */
export async function editLabel(
  queries: Queries,
  space: SpaceRef,
  name: string,
  data: Partial<CatalogLabel>,
): Promise<void> {
  const { count } = await queries.catalogLabel
    .updateMany({ where: { spaceId: space.id, name }, data })
    .catch(refuseTaken(data.name ?? name));
  if (count === 0) throw noSuchLabel(space, name);
}

export async function removeLabel(queries: Queries, space: SpaceRef, name: string): Promise<void> {
  const { count } = await queries.catalogLabel.deleteMany({ where: { spaceId: space.id, name } });
  if (count === 0) throw noSuchLabel(space, name);
}

export async function findLabels(queries: Queries, space: SpaceRef, names: string[]): Promise<Row[]> {
  const all = await listLabels(queries, space);
  return names.map((name) => {
    const label = all.find((each) => each.name === name);
    if (!label) throw noSuchLabel(space, name);
    return label;
  });
}

function noSuchLabel(space: SpaceRef, name: string): Refusal {
  return new Refusal('not_found', {
    code: 'label_not_found',
    message: `The space "${space.name}" has no label "${name}".`,
    hint: "Add it to the space's labels first.",
  });
}

function refuseTaken(name: string): (error: unknown) => never {
  return (error) => {
    if (!isUniqueViolation(error)) throw error;
    const message = `The space already has a label "${name}".`;
    throw new Refusal('conflict', {
      code: 'name_taken',
      path: 'name',
      message,
      hint: 'Choose another name.',
    });
  };
}
