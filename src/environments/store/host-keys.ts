import { listNames } from '../../blueprint/suggest.ts';
import type { Queries } from '../../db/database.ts';
import type { HostKey as StoredHostKey } from '../../db/generated/client.ts';
import { fetchPage, type Paged, type Paging, searching } from '../../db/paging.ts';
import { Refusal } from '../../problem.ts';
import { type HostKey } from '../../protocol/messages.ts';

export function listHostKeys(
  queries: Queries,
  environmentId: string,
  paging: Paging = {},
): Promise<Paged<StoredHostKey>> {
  const where = { environmentId, ...searching(paging.search, 'host') };
  return fetchPage(
    paging,
    (range) => queries.hostKey.findMany({ where, orderBy: [{ host: 'asc' }, { type: 'asc' }], ...range }),
    () => queries.hostKey.count({ where }),
  );
}

/** The first key seen for a host and type stays. An agent on HTTPS has keys of its own, since its network may be another. */
export async function addHostKeys(queries: Queries, runId: string, keys: HostKey[]): Promise<void> {
  await queries.$executeRaw`
    INSERT INTO host_keys (environment_id, host, type, key, agent, is_remote)
    SELECT r.environment_id, k.host, k.type, k.key, r.agent, offline_seconds IS NOT NULL
    FROM runs r, json_to_recordset(${JSON.stringify(keys)}::json) AS k(host text, type text, key text)
    WHERE r.id = ${runId} AND r.status = 'running' AND NOT EXISTS (
      SELECT FROM host_keys o WHERE (o.environment_id, o.host, o.type) = (r.environment_id, k.host, k.type)
        AND CASE WHEN offline_seconds IS NULL THEN NOT is_remote ELSE o.agent = '' END)
    ON CONFLICT DO NOTHING`;
}

export async function forgetHost(queries: Queries, environmentId: string, name: string): Promise<void> {
  const known = [...new Set((await listHostKeys(queries, environmentId)).items.map(({ host }) => host))];
  const hosts = known.filter((host) => host === name || host.startsWith(`[${name}]:`));
  if (hosts.length === 0) {
    throw new Refusal('not_found', {
      code: 'host_key_not_found',
      message: `The environment has no key for the host "${name}".`,
      hint: `Its hosts: ${listNames(known)}.`,
    });
  }
  await queries.hostKey.deleteMany({ where: { environmentId, host: { in: hosts } } });
}
