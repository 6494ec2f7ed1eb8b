import type { CredentialSecret } from '../../access/credential-secret.ts';
import {
  credentialNames,
  hostsOfToken,
  missingCredential,
  usableCredentials,
} from '../../access/credentials.ts';
import type { Keyring } from '../../access/keyring.ts';
import { ACCOUNT } from '../../access/level.ts';
import type { Values } from '../../blueprint/scope.ts';
import type { Queries } from '../../db/database.ts';
import type { RawQueries } from '../../db/direct.ts';
import type { Environment } from '../../db/generated/client.ts';
import { Refusal } from '../../problem.ts';
import { describeRemoved } from './removed.ts';

// The account and a space may each have a secret of one name, and the two may open different clouds. So an environment
// is bound to the one that it first resolved to. The secret itself is read afresh for each run, since it gets rotated.

type Binder = Pick<Environment, 'id' | 'spaceId'>;

/** Binds the environment to those that are sensitive. Destroy sees any other as deploy did. */
export async function bindParameters(
  queries: RawQueries,
  { id, spaceId }: Binder,
  read: Values,
): Promise<void> {
  const keys = Object.keys(read).filter((key) => read[key]?.sensitive);
  if (keys.length === 0) return;
  await queries.$executeRaw`
    INSERT INTO bindings (environment_id, type, name, level)
    SELECT ${id}, 'parameter', key, max(level) FROM parameters
    WHERE level IN (${ACCOUNT}, ${spaceId}) AND key = ANY (${keys}::text[]) GROUP BY key
    ON CONFLICT DO NOTHING`;
}

/** Binds the environment to those that are new to it, and gives the current secrets of all. */
export async function bindCredentials(
  queries: Queries,
  keyring: Keyring,
  { id: environmentId, spaceId }: Binder,
  names: string[],
): Promise<CredentialSecret[]> {
  if (names.length === 0) return [];
  const usable = await usableCredentials(queries, keyring, spaceId, [...new Set(names)]);
  const resolved = new Map(usable.map(({ name, level }) => [name, level]));
  const own = { environmentId, type: 'credential' } as const;
  await queries.binding.createMany({
    data: [...resolved].map(([name, level]) => ({ ...own, name, level })),
    skipDuplicates: true,
  });
  const bindings = await queries.binding.findMany({ where: own });

  const secrets: CredentialSecret[] = [];
  for (const name of names) {
    const binding = bindings.find((each) => each.name === name);
    if (!binding)
      throw new Refusal('invalid', missingCredential(name, await credentialNames(queries, spaceId)));
    const bound = usable.find((each) => each.name === name && each.level === binding.level);
    if (!bound) throw new Refusal('conflict', describeRemoved(binding));
    const { secret, level } = bound;
    secrets.push(
      secret.type === 'sourceControl'
        ? { ...secret, hosts: await hostsOfToken(queries, spaceId, name, level) }
        : secret,
    );
  }
  return secrets;
}
