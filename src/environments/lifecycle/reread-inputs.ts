import { isDeepStrictEqual } from 'node:util';
import { loadParameters } from '../../access/parameters.ts';
import type { Scope, Values } from '../../blueprint/scope.ts';
import { Refusal } from '../../problem.ts';
import { enclosingEntry, type Role } from '../graph.ts';
import { withRotatedParameters } from '../known.ts';
import { rendererFor } from '../prepare.ts';
import { seal, unseal } from '../sealed.ts';
import type { Locked } from './lock.ts';
import { planEntry } from './plan-start.ts';

/**
 * Destroy reads the values that deploy stored. This carries what may be newer into those: the environment's inputs
 * that were `updated` for teardown, and rotated secrets that reach a nested blueprint through its inputs.
 */
export async function rereadInputs(locked: Locked, updated: Values): Promise<void> {
  const { tx, keyring, environment } = locked;
  const environmentId = environment.id;
  const rows = await tx.grain.findMany({
    where: { environmentId, ...(Object.keys(updated).length === 0 && { path: { contains: '/' } }) },
    select: { path: true, definition: true, scope: true, result: true },
    orderBy: { position: 'asc' },
  });
  const changes = new Map([['', updated]]);

  for (const { path, definition, scope: stored, result } of rows) {
    if (stored === null) continue;
    const before = unseal(keyring, 'scope', stored);
    const changed = Object.entries(changes.get(enclosingEntry(path)) ?? {}).filter(([name]) =>
      Object.hasOwn(before.inputs, name),
    );
    const scope = { ...before, inputs: { ...before.inputs, ...Object.fromEntries(changed) } };
    const role = unseal(keyring, 'definition', definition);
    if (role.type === 'entry' && result !== null) {
      const given = unseal(keyring, 'result', result).outputs;
      const again = Object.entries(await enterAgain(locked, role, scope));
      changes.set(
        path,
        Object.fromEntries(again.filter(([name, value]) => !isDeepStrictEqual(value, given[name]))),
      );
    }
    if (changed.length > 0)
      await tx.grain.updateMany({
        where: { environmentId, path },
        data: { scope: seal(keyring, 'scope', scope) },
      });
  }
}

async function enterAgain(
  { tx, keyring, space }: Locked,
  role: Extract<Role, { type: 'entry' }>,
  stored: Scope,
): Promise<Values> {
  const params = await loadParameters(tx, keyring, space.id, role.definition.reads.params);
  const scope = withRotatedParameters(stored, { ...stored, params });
  try {
    return planEntry(role, scope, rendererFor(role, scope)).result?.outputs ?? {};
  } catch (error) {
    // A new value that the nested blueprint refuses must not keep teardown from trying with the old one.
    if (error instanceof Refusal) return {};
    throw error;
  }
}
