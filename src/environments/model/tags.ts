import type { Value } from '../../blueprint/scope.ts';
import type { TagScope } from '../../catalog/tags.ts';

export type Tag = Record<'name' | 'value', string>;

/** A tag as an environment keeps it. This shape is stored data. */
export type EnvironmentTag = Tag & {
  /** Where its value came from. Absent, the launch gave it. */
  origin?: 'system' | 'account' | 'space' | 'blueprint';
  /** These three are of its definition at the time, if it had one. */
  scope?: TagScope;
  description?: string | null;
  possibleValues?: string[];
  /** A Space Member wrote the value. */
  isFromMember?: boolean;
};

/** Those that the launch or the environment's file gave. */
export function givenTags(tags: EnvironmentTag[]): Tag[] {
  return tags.flatMap(({ name, value, origin }) => (origin ? [] : { name, value }));
}

export function memberTagValues(tags: EnvironmentTag[]): Value[] {
  return tags.flatMap(({ value: data, isFromMember }) =>
    isFromMember ? { data, supplied: true, sensitive: false, fromMember: true } : [],
  );
}
