import { ACCOUNT } from '../../access/level.ts';
import { keyOf } from '../../access/parameters.ts';
import type { Binding, Grain } from '../../db/generated/client.ts';
import type { Problem } from '../../problem.ts';
import { readingOf } from '../known.ts';
import type { Locked } from '../lifecycle/lock.ts';
import { unseal } from '../sealed.ts';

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
export async function findMissedParameters({
  tx,
  keyring,
  environment: { id, removedParameters },
}: Locked): Promise<(path: string) => Problem | undefined> {
  if (removedParameters.length === 0) return () => undefined;
  const grains = await tx.$queryRaw<Pick<Grain, 'path' | 'definition'>[]>`
    SELECT path, definition FROM grains WHERE environment_id = ${id}`;
  const readers = grains.flatMap(({ path, definition }) => {
    const keys = readingOf(path, unseal(keyring, 'definition', definition)).reads.params.map(keyOf);
    const removed = removedParameters.find(({ name }) => keys.includes(name));
    return removed ? [{ path, problem: describeRemoved({ ...removed, type: 'parameter' }) }] : [];
  });
  return (path) =>
    readers.find((reader) =>
      reader.path.endsWith('/') ? path.startsWith(reader.path) : path === reader.path,
    )?.problem;
}
