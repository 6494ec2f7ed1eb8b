import type { Queries } from '../../db/database.ts';
import { LIVE } from '../status.ts';

export interface Counted {
  spaceId: number;
  ownerEmail: string;
  initiatorEmail: string;
  blueprintName?: string;
  repositoryName?: string;
  /** The environment that the request is about. Torque's policies add one for it themselves. */
  exceptId?: string;
}

/** Other transactions that call this wait for the end of this one, and then count the environment that it has added. */
export async function lockCounters(tx: Queries): Promise<void> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended('environment counters', 0))`;
}

/** The counters of a Rego policy's input, under Torque's names. */
export async function countActive(queries: Queries, counted: Counted): Promise<Record<string, number>> {
  const {
    spaceId,
    ownerEmail,
    initiatorEmail,
    blueprintName = null,
    repositoryName = null,
    exceptId = '',
  } = counted;
  const [counters] = await queries.$queryRaw<[Record<string, number>]>`
    SELECT count(*)::int AS active_environments_in_account,
      count(*) FILTER (WHERE in_space)::int AS active_environments_in_space,
      count(*) FILTER (WHERE of_owner)::int AS owner_active_environments_in_account,
      count(*) FILTER (WHERE of_owner AND in_space)::int AS owner_active_environments_in_space,
      count(*) FILTER (WHERE of_owner AND in_space AND of_blueprint)::int AS owner_active_environments_from_blueprint_in_space,
      count(*) FILTER (WHERE of_initiator AND in_space AND of_blueprint)::int AS initiator_active_environments_from_blueprint_in_space
    FROM (
      SELECT space_id = ${spaceId} AS in_space, lower(owner_email) = lower(${ownerEmail}) AS of_owner,
        initiator_email = ${initiatorEmail} AS of_initiator,
        blueprint_name = ${blueprintName} AND repository_name IS NOT DISTINCT FROM ${repositoryName} AS of_blueprint
      FROM environments WHERE status = ANY (${LIVE}::environment_status[]) AND NOT is_workflow AND id <> ${exceptId}) live`;
  return counters;
}
