import { randomUUID } from 'node:crypto';
import type { Queries } from '../db/database.ts';
import type { CustomIcon } from '../db/generated/client.ts';
import { Refusal } from '../problem.ts';
import type { SpaceRef } from './catalog.ts';
import { dataUrlOf } from './presentation.ts';

// An icon leaves the server only as a `data:` URL inside JSON, for an `<img>`, where a browser runs none of an SVG's
// scripts. A route that served the file itself would undo that.

export type IconListing = Pick<CustomIcon, 'key' | 'fileName'>;

const MOST_KILOBYTES = 256;

export function listIcons(queries: Queries, space: SpaceRef): Promise<IconListing[]> {
  return queries.customIcon.findMany({
    where: { spaceId: space.id },
    select: { key: true, fileName: true },
    orderBy: { fileName: 'asc' },
  });
}

export async function addIcon(
  queries: Queries,
  space: SpaceRef,
  fileName: string,
  content: Uint8Array,
): Promise<IconListing> {
  const url = dataUrlOf(fileName, new Map([[fileName, content]]));
  if (url === undefined || content.length === 0 || content.length > MOST_KILOBYTES * 1024) {
    throw new Refusal('invalid', {
      code: 'invalid_icon',
      path: 'file',
      message: `An icon must be an SVG, PNG, JPEG, GIF or WebP file of at most ${String(MOST_KILOBYTES)} KB.`,
    });
  }
  const icon = { key: randomUUID(), fileName };
  const data = { ...icon, spaceId: space.id, url };
  if ((await queries.customIcon.createMany({ data, skipDuplicates: true })).count > 0) return icon;
  throw new Refusal('conflict', {
    code: 'name_taken',
    path: 'file',
    message: `The space already has an icon "${fileName}".`,
    hint: 'Rename the file, or remove that icon first.',
  });
}

export async function findIcon(queries: Queries, space: SpaceRef, key: string): Promise<CustomIcon> {
  const icon = await queries.customIcon.findUnique({ where: { key, spaceId: space.id } });
  if (icon) return icon;
  throw new Refusal('not_found', {
    code: 'icon_not_found',
    message: `The space "${space.name}" has no icon with the key "${key}".`,
    hint: "The space's blueprint_icons lists the keys.",
  });
}

/** Its blueprints go back to the icons that their files name. */
export async function removeIcon(queries: Queries, space: SpaceRef, key: string): Promise<void> {
  await findIcon(queries, space, key);
  await queries.customIcon.deleteMany({ where: { key } });
}

/** The `data:` URL of the custom icon that a blueprint was given. */
export async function loadIconOf(
  queries: Queries,
  { repositoryId, name }: { repositoryId: number; name: string },
): Promise<string | undefined> {
  const where = { items: { some: { repositoryId, blueprintName: name } } };
  return (await queries.customIcon.findFirst({ where }))?.url;
}
