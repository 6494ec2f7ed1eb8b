import type { Environment, Problem, Schemas } from '../../client/index.ts';

export type Declared = Schemas['InputForm']['env_references'][number];
export type UsedReference = Environment['details']['definition']['env_references'][number];

/** The id of the environment that has been chosen, by the reference's name. */
export type ReferenceChoices = ReadonlyMap<string, string>;

/** For a request. A choice for a reference that this version of the blueprint lacks is left out. */
export function requestReferences(
  declared: Declared[] = [],
  choices?: ReferenceChoices,
): { env_references_values?: Record<string, string> } {
  const given = [...(choices ?? [])].filter(
    ([name, id]) => id && declared.some((each) => each.name === name),
  );
  return given.length > 0 ? { env_references_values: Object.fromEntries(given) } : {};
}

export function isAboutReference({ path }: Problem, { name }: Declared): boolean {
  return path === `env_references_values.${name}`;
}
