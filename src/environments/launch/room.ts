import type { Queries } from '../../db/database.ts';
import { Refusal } from '../../problem.ts';
import { LIVE } from '../views/list.ts';
import type { Plan } from './plan.ts';

/** Refuses a launch that the blueprint's policy has no room for. In a transaction, other launches wait for its end. */
export async function requireRoom(
  queries: Queries,
  spaceId: number,
  { identity: { id, blueprintName }, home, policy }: Pick<Plan, 'identity' | 'home' | 'policy'>,
): Promise<void> {
  if (!home || policy.maxActive === null) return;
  await queries.$executeRaw`
    SELECT FROM policies p JOIN repositories r ON r.id = p.repository_id
    WHERE r.space_id = ${spaceId} AND r.name = ${home.store} AND p.blueprint_name = ${blueprintName}
    FOR UPDATE OF p`;
  const others = await queries.environment.count({
    where: { spaceId, repositoryName: home.store, blueprintName, status: { in: LIVE }, id: { not: id } },
  });
  if (others < policy.maxActive) return;
  throw new Refusal('conflict', {
    code: 'too_many_environments',
    message: `The policy of "${blueprintName}" limits its active environments to ${String(policy.maxActive)}, and it has ${String(others)}.`,
    hint: 'End one, or raise max_active_environments.',
  });
}
