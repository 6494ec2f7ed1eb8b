import { removeCredential } from '../../access/credentials.ts';
import type { Keyring } from '../../access/keyring.ts';
import { keyOf, removeParameter } from '../../access/parameters.ts';
import { columnsOf, type Level } from '../../access/spaces.ts';
import type { Queries } from '../../db/database.ts';
import type { BindingType } from '../../db/generated/client.ts';
import { Refusal } from '../../problem.ts';
import type { DatabaseContext } from '../context.ts';
import type { NodeDefinition } from '../model/graph.ts';
import { readingOf } from '../model/values.ts';
import { withOwn } from '../planning/render-step.ts';
import { credentialsOf, rendererFor } from '../planning/prepare.ts';
import { type CurrentGrain, loadGrains, readerOf } from '../store/grains.ts';
import { nameSome } from '../store/names.ts';

const REMOVERS = { credential: removeCredential, parameter: removeParameter };

/** Forced, it leaves the environments bound to what is gone, so that their runs fail. */
export async function removeUnlessInUse(
  { db: { prisma }, keyring }: DatabaseContext,
  type: BindingType,
  level: Level,
  name: string,
  force = false,
): Promise<void> {
  const where = { type, level: columnsOf(level).level, name: type === 'parameter' ? keyOf(name) : name };
  for (const { environmentId } of await prisma.binding.findMany({ where }))
    await dropUnusedBindings(prisma, keyring, environmentId, where);

  await prisma.$transaction(async (tx) => {
    await REMOVERS[type](tx, level, name);
    const users = force ? undefined : await nameSome(tx, { endedAt: null, bindings: { some: where } });
    if (users === undefined) return;
    throw new Refusal('conflict', {
      code: `${type}_in_use`,
      message: `Environments still use the ${type} "${name}": ${users}.`,
      hint: 'End them first, or change its secret with PUT. With ?force=true it is removed, and their teardown fails until it is back.',
    });
  });
}

/** An update may have moved the environment to another credential, and a migration cannot see which ones it uses. */
export async function dropUnusedBindings(
  queries: Queries,
  keyring: Keyring,
  environmentId: string,
  only?: { type: BindingType; name: string },
): Promise<void> {
  const bindings = await queries.binding.findMany({ where: { ...only, environmentId } });
  if (bindings.length === 0) return;
  const uses = (await loadGrains(readerOf(queries, keyring, environmentId)))
    .filter(({ status, skipped }) => status !== 'destroyed' && status !== 'dropped' && !skipped)
    .flatMap((grain) => [usesOf(grain, grain.wanted), usesOf(grain, grain.deployed)]);
  const unused = bindings.filter(({ type, name }) => !uses.some((each) => each[type](name)));
  await queries.binding.deleteMany({ where: { environmentId, OR: unused } });
}

function usesOf(
  grain: CurrentGrain,
  nodeDefinition: NodeDefinition,
): Record<BindingType, (name: string) => boolean> {
  const { path, status, scope, renderedScope } = grain;
  const keys = readingOf(path, nodeDefinition).reads.params.map(keyOf);
  const parameter = (name: string): boolean => keys.includes(name);
  if (nodeDefinition.type !== 'grain') return { parameter, credential: () => false };
  const scopes = [scope, renderedScope].filter((each) => each !== undefined);
  // Until it is rendered, a template may come to any name.
  if (scopes.length === 0 || status === 'pending') {
    const { authentication } = nodeDefinition.definition.shared;
    return {
      parameter,
      credential: (name) => authentication.some((each) => each === name || each.includes('{')),
    };
  }
  // Each scope has only the values that its own definition reads.
  const own = [
    nodeDefinition === grain.deployed ? scope : undefined,
    nodeDefinition === grain.wanted ? renderedScope : undefined,
  ].filter((each) => each !== undefined);
  const names = own.flatMap((each) =>
    credentialsOf(nodeDefinition, rendererFor(nodeDefinition, withOwn(each, nodeDefinition, 'unknown'))),
  );
  return { parameter, credential: (name) => names.includes(name) };
}
