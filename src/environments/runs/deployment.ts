import type { Json } from '../../json.ts';
import type { DatabaseContext } from '../context.ts';
import { seal, unseal } from '../model/sealed.ts';

/** What a grain's kind has recorded about where and with what it deployed. */
export async function loadDeployment(
  { db, keyring }: DatabaseContext,
  environmentId: string,
  path: string,
): Promise<Json | undefined> {
  const [grain] = await db.direct.$queryRaw<{ deployment: string }[]>`
    SELECT deployment FROM grains WHERE environment_id = ${environmentId} AND path = ${path} AND deployment IS NOT NULL`;
  return grain && unseal(keyring, 'deployment', grain.deployment);
}

/** Does nothing once the run has closed. */
export async function saveDeployment(
  { db, keyring }: DatabaseContext,
  runId: string,
  record: Json,
): Promise<void> {
  await db.direct.$executeRaw`
    UPDATE grains SET deployment = ${seal(keyring, 'deployment', record)}
    WHERE (environment_id, path) =
      (SELECT environment_id, grain_path FROM runs WHERE id = ${runId} AND status = 'running' FOR SHARE)`;
}
