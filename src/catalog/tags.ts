import { requireVersion, versionOf } from '../access/versions.ts';
import type { Database, Queries } from '../db/database.ts';
import type { Tag as Row } from '../db/generated/client.ts';
import { Refusal } from '../problem.ts';

export type TagDefinition = Omit<Row, 'id'>;

/** From the widest to the narrowest. A tag's value may be overridden down to its scope. */
export const TAG_SCOPES = ['account', 'space', 'blueprint', 'environment'] as const;
export type TagScope = (typeof TAG_SCOPES)[number];

/** Every environment has these, under Torque's names. */
export const SYSTEM_TAGS = [
  'torque-account-id',
  'torque-environment-id',
  'torque-env-case-ignored-id',
  'torque-owner-email',
  'torque-blueprint-name',
  'torque-space-name',
  'torque-sandbox-name',
] as const;

const MOST_TAGS = 20;

/** Some clouds ignore the letter case of a tag's name, so another spelling must not pass for another tag. */
export function isSameTag(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}

export function listTags(queries: Queries): Promise<Row[]> {
  return queries.tag.findMany({ orderBy: { name: 'asc' } });
}

export async function findTag(queries: Queries, name: string): Promise<Row> {
  const tag = (await listTags(queries)).find((each) => isSameTag(each.name, name));
  if (tag) return tag;
  throw new Refusal('not_found', {
    code: 'tag_not_found',
    message: `There is no tag "${name}".`,
    hint: 'An account admin defines tags at /api/settings/tags.',
  });
}

export function createTag(db: Database, data: TagDefinition): Promise<void> {
  return changeTags(db, async (tx, all) => {
    requireFreeName(data.name, all);
    if (all.length >= MOST_TAGS) {
      throw new Refusal('invalid', {
        code: 'too_many_tags',
        message: `The account may have ${String(MOST_TAGS)} custom tags at most.`,
        hint: 'Remove one first.',
      });
    }
    await tx.tag.create({ data });
  });
}

/** Its overrides are kept, also through a rename. */
export function replaceTag(db: Database, name: string, data: TagDefinition, version?: string): Promise<void> {
  return changeTags(db, async (tx, all) => {
    const tag = await findTag(tx, name);
    requireVersion(`The tag "${tag.name}"`, versionOfTag(tag), version);
    requireFreeName(
      data.name,
      all.filter(({ id }) => id !== tag.id),
    );
    await tx.tag.update({ where: { id: tag.id }, data });
  });
}

export function removeTag(db: Database, name: string): Promise<void> {
  return changeTags(db, async (tx) => {
    await tx.tag.delete({ where: { id: (await findTag(tx, name)).id } });
  });
}

export function versionOfTag({ name, value, scope, description, possibleValues }: TagDefinition): string {
  return versionOf(name, value, scope, description, possibleValues);
}

/** Why the tag may not be given that value at that level, if it may not. */
export function objectionTo(
  tag: TagDefinition,
  level: TagScope,
  value: string,
): { code: string; message: string; hint: string } | undefined {
  if (TAG_SCOPES.indexOf(level) > TAG_SCOPES.indexOf(tag.scope)) {
    return {
      code: 'tag_not_overridable',
      message: `The tag "${tag.name}" has the scope "${tag.scope}", so no ${level} may choose its value.`,
      hint: `Leave it out, or ask an account admin to give it the scope "${level}".`,
    };
  }
  if (tag.possibleValues.length === 0 || tag.possibleValues.includes(value)) return undefined;
  return {
    code: 'tag_value_not_allowed',
    message: `"${value}" is not a possible value of the tag "${tag.name}".`,
    hint: `Choose one of: ${tag.possibleValues.join(', ')}.`,
  };
}

/** The lock makes the limit and the names hold across servers. It holds up no reader. */
function changeTags(db: Database, change: (tx: Queries, all: Row[]) => Promise<void>): Promise<void> {
  return db.prisma.$transaction(async (tx) => {
    await tx.$executeRaw`LOCK TABLE tags IN SHARE ROW EXCLUSIVE MODE`;
    await change(tx, await listTags(tx));
  });
}

function requireFreeName(name: string, others: Row[]): void {
  const taken = [...SYSTEM_TAGS, ...others.map((tag) => tag.name)].find((each) => isSameTag(each, name));
  if (taken === undefined) return;
  throw new Refusal('conflict', {
    code: 'name_taken',
    path: 'name',
    message: `There is already a tag "${taken}".`,
    hint: 'Choose another name.',
  });
}
