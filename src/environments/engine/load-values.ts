import { loadParameters } from '../../access/parameters.ts';
import { unseal } from '../model/sealed.ts';
import { memberTagValues } from '../model/tags.ts';
import { attributesOf, type Reading, type ResolvedValues, resultsRead } from '../model/values.ts';
import { bindParameters } from '../store/bindings.ts';
import { loadInputsAndResults } from '../store/grains.ts';
import type { LockedEnvironment } from '../store/lock.ts';

/** The environment's values as they are now, with the results of just those grains that are read and have not failed. */
export async function loadValues(locked: LockedEnvironment, readings: Reading[]): Promise<ResolvedValues> {
  const { tx, keyring, environment, space, work } = locked;
  const names = readings.flatMap(({ reads }) => reads.params);
  const params = await loadParameters(tx, keyring, space.id, names, environment.id);
  await bindParameters(tx, { id: environment.id, spaceId: space.id }, params);
  const run = environment.isWorkflow
    ? await tx.workflowRun.findUnique({ where: { environmentId: environment.id }, select: { bound: true } })
    : null;
  return {
    ...(run?.bound ? unseal(keyring, 'bound', run.bound) : {}),
    ...(await loadInputsAndResults(locked, [...new Set(readings.flatMap(resultsRead))])),
    params,
    work,
    memberTags: memberTagValues(environment.tags),
    attributes: attributesOf(environment, space),
    now: new Date().toISOString(),
  };
}
