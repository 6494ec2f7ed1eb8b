import type { Caller } from '../../access/people/caller.ts';
import { forbidden, may } from '../../access/people/permissions.ts';
import { describeBlueprint } from '../../catalog/blueprints.ts';
import type { Catalog, SpaceRef } from '../../catalog/catalog.ts';
import type { BlueprintChoice } from '../check.ts';

/** Members run no code of their own choosing: only a published blueprint, as its repository's last sync found it. */
export async function confineChoice(
  catalog: Catalog,
  space: SpaceRef,
  caller: Caller,
  choice: BlueprintChoice,
): Promise<BlueprintChoice> {
  if (may(caller, 'developer', { spaceId: space.id })) return choice;
  if (choice.content !== undefined) throw forbidden(caller, 'developer', 'Launching an inline blueprint');
  const { name, repositoryName, branch, commit } = await describeBlueprint(catalog, space, {
    ...choice,
    publishedOnly: true,
  });
  if ((choice.branch ?? branch) !== branch || (choice.commit ?? commit) !== commit) {
    throw forbidden(caller, 'developer', 'Launching from another branch or commit');
  }
  return { name, repository: repositoryName };
}
