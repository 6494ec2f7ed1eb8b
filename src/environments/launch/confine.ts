import type { Caller } from '../../access/people/caller.ts';
import { forbidden, may } from '../../access/people/permissions.ts';
import { describeBlueprint } from '../../catalog/listings.ts';
import type { Catalog, SpaceRef } from '../../catalog/catalog.ts';
import type { LaunchRequest } from './request.ts';

/** Members run no code of their own choosing: only a published blueprint, as its repository's last sync found it. */
export async function confineLaunch(
  catalog: Catalog,
  space: SpaceRef,
  caller: Caller,
  request: LaunchRequest,
): Promise<LaunchRequest> {
  const choice = request.blueprint;
  if (may(caller, 'developer', { spaceId: space.id })) return request;
  if (choice.content !== undefined) throw forbidden(caller, 'developer', 'Launching an inline blueprint');
  const { name, repositoryName, branch, commit } = await describeBlueprint(catalog, space, {
    ...choice,
    publishedOnly: true,
  });
  if (
    choice.tag !== undefined ||
    (choice.branch ?? branch) !== branch ||
    (choice.commit ?? commit) !== commit
  ) {
    throw forbidden(caller, 'developer', 'Launching from another branch, a tag or another commit');
  }
  return { ...request, blueprint: { name, repository: repositoryName } };
}
