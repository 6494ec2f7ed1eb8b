import type { Attributes } from '../../blueprint/scope.ts';
import type { BlueprintRef } from '../../catalog/blueprints.ts';
import { loadEffectiveTags } from '../../catalog/tag-values.ts';
import { isSameTag, objectionTo, SYSTEM_TAGS } from '../../catalog/tags.ts';
import type { Queries } from '../../db/database.ts';
import { type Problem, Refusal } from '../../problem.ts';
import type { EnvironmentTag, Tag } from '../model/tags.ts';

export function systemTags(attributes: Attributes): EnvironmentTag[] {
  const values: Record<(typeof SYSTEM_TAGS)[number], string> = {
    'torque-account-id': attributes.accountName,
    'torque-environment-id': attributes.envId,
    'torque-env-case-ignored-id': attributes.envId.toLowerCase(),
    'torque-owner-email': attributes.ownerEmail,
    'torque-blueprint-name': attributes.blueprintName,
    'torque-space-name': attributes.spaceName,
    'torque-sandbox-name': attributes.environmentName,
  };
  return SYSTEM_TAGS.map((name) => ({ name, value: values[name], origin: 'system' }));
}

/** The account's tags with the values that hold for the blueprint or were given, and then the other given tags. */
export async function chooseTags(
  queries: Queries,
  spaceId: number,
  blueprint: BlueprintRef,
  { given, isFromMember }: { given: Tag[]; isFromMember: boolean },
): Promise<EnvironmentTag[]> {
  const defined = (await loadEffectiveTags(queries, spaceId))(blueprint);
  const problems: Problem[] = [];
  const tags = defined.map((tag): EnvironmentTag => {
    const { name, scope, description, possibleValues, origin } = tag;
    const definition = { name, scope, description, possibleValues };
    const value = given.findLast((each) => isSameTag(each.name, name))?.value;
    if (value === undefined) return { ...definition, value: tag.value, origin };
    if (value === tag.value) return { ...definition, value };
    const objection = objectionTo(tag, 'environment', value);
    if (objection) problems.push({ ...objection, path: `tags.${name}` });
    return { ...definition, value, isFromMember: isFromMember && possibleValues.length === 0 };
  });
  if (problems.length > 0) throw new Refusal('invalid', problems);

  const known = [...SYSTEM_TAGS, ...defined.map(({ name }) => name)];
  const others = given.filter(({ name }) => !known.some((each) => isSameTag(each, name)));
  return [...tags.filter(({ value }) => value !== ''), ...others.map((tag) => ({ ...tag, isFromMember }))];
}

/** A client may send back the tags that it read of another environment, so these are not refused. */
export function warnOfSystemTags(given: Tag[]): Problem[] {
  return SYSTEM_TAGS.filter((name) => given.some((tag) => isSameTag(tag.name, name))).map((name) => ({
    code: 'system_tag',
    path: `tags.${name}`,
    message: `Grainyard sets the tag "${name}" itself, so the given value is not used.`,
  }));
}
