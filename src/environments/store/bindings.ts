import {
  credentialNames,
  hostsOfToken,
  missingCredential,
  usableCredentials,
} from '../../access/credentials.ts';
import type { Keyring } from '../../access/keyring.ts';
import { keyOf } from '../../access/parameters.ts';
import { ACCOUNT } from '../../access/spaces.ts';
import type { Values } from '../../blueprint/scope.ts';
import type { Queries } from '../../db/database.ts';
import type { Binding, Environment } from '../../db/generated/client.ts';
import { type Problem, Refusal } from '../../problem.ts';
import type { NamedCredential } from '../../protocol/credentials.ts';
import { readingOf } from '../model/values.ts';
import { loadGrains, WORKING_GRAINS } from './grains.ts';
import type { LockedEnvironment } from './lock.ts';

// The account and a space may each have a secret of one name, and the two may open different clouds. So an environment
// is bound to the one that it first resolved to. The secret itself is read afresh for each run, since it gets rotated.

type Binder = Pick<Environment, 'id' | 'spaceId'>;

/** Binds the environment to those that are sensitive. Destroy sees any other as deploy did. */
export async function bindParameters(queries: Queries, { id, spaceId }: Binder, read: Values): Promise<void> {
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
): Promise<NamedCredential[]> {
  if (names.length === 0) return [];
  const usable = await usableCredentials(queries, keyring, spaceId, [...new Set(names)]);
  const resolved = new Map(usable.map(({ name, level }) => [name, level]));
  const own = { environmentId, type: 'credential' } as const;
  await queries.binding.createMany({
    data: [...resolved].map(([name, level]) => ({ ...own, name, level })),
    skipDuplicates: true,
  });
  const bindings = await queries.binding.findMany({ where: own });

  const secrets: NamedCredential[] = [];
  for (const name of names) {
    const binding = bindings.find((each) => each.name === name);
    if (!binding)
      throw new Refusal('invalid', missingCredential(name, await credentialNames(queries, spaceId)));
    const bound = usable.find((each) => each.name === name && each.level === binding.level);
    if (!bound) throw new Refusal('conflict', describeRemoved(binding));
    const { secret, level } = bound;
    secrets.push(
      secret.type === 'sourceControl'
        ? { ...secret, name, hosts: await hostsOfToken(queries, spaceId, name, level) }
        : { ...secret, name },
    );
  }
  return secrets;
}

export function describeRemoved({ type, name, level }: Pick<Binding, 'type' | 'name' | 'level'>): Problem {
  const owner = level === ACCOUNT ? 'account' : 'space';
  const orClosed = type === 'credential' && level === ACCOUNT ? ', or closed to this space' : '';
  return {
    code: `${type}_removed`,
    message: `This environment uses the ${owner}'s ${type} "${name}", which has been removed${orClosed}.`,
    hint: `Put it back in the ${owner}'s settings, and try again. No other of that name is used in its place.`,
  };
}

/** Tells why a grain may not run: it reads a parameter that has been removed, or its nested blueprint is given one. */
export async function findMissedParameters(
  locked: LockedEnvironment,
): Promise<(path: string) => Problem | undefined> {
  const { removedParameters } = locked.environment;
  if (removedParameters.length === 0) return () => undefined;
  const readers = (await loadGrains(locked, undefined, WORKING_GRAINS)).flatMap(({ path, wanted }) => {
    const keys = readingOf(path, wanted).reads.params.map(keyOf);
    const removed = removedParameters.find(({ name }) => keys.includes(name));
    return removed ? [{ path, problem: describeRemoved({ ...removed, type: 'parameter' }) }] : [];
  });
  return (path) =>
    readers.find((reader) =>
      reader.path.endsWith('/') ? path.startsWith(reader.path) : path === reader.path,
    )?.problem;
}
