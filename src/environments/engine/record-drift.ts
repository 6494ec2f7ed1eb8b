import type { Problem } from '../../problem.ts';
import { isPartial } from '../../protocol/api.ts';
import { type Drift, readDrift } from '../model/operations.ts';
import { unseal } from '../model/sealed.ts';
import { loadOutline } from '../store/grains.ts';
import type { LockedEnvironment } from '../store/lock.ts';
import { currentOperation } from '../store/steps.ts';

/** Of one grain. The check's operation has the rest. */
const MOST_FINDINGS = 1000;

/** Stores with each grain what the drift check under way has found, and announces findings that are new. */
export async function recordDrift(locked: LockedEnvironment): Promise<void> {
  const { tx, keyring, environment, events } = locked;
  const operationId = currentOperation(environment);
  const stored = new Map((await loadOutline(locked)).map(({ key, drift }) => [key, drift]));
  const steps = await tx.operationStep.findMany({
    // A step with no run is of a grain that cannot be checked.
    where: { operationId, status: { in: ['succeeded', 'failed'] }, runs: { some: {} } },
    select: { grainKey: true, grainPath: true, status: true, error: true, findings: true },
  });

  for (const { grainKey: key, grainPath: path, status, error, findings } of steps) {
    const earlier = readDrift(stored.get(key) ?? null)?.findings ?? [];
    const changes = (findings === null ? undefined : unseal(keyring, 'findings', findings).changes) ?? [];
    const found = changes.slice(0, MOST_FINDINGS).map(({ target, summary }) => ({ target, summary }));
    const known = new Set(earlier.map((finding) => JSON.stringify(finding)));
    const fresh = found.filter((finding) => !known.has(JSON.stringify(finding)));
    // A check that did not look everywhere clears nothing, and calls nothing clean.
    const isWhole = status === 'succeeded' && !isPartial(environment.settings.options);
    if (status === 'succeeded' && !isWhole && found.length === 0) continue;
    const drift: Drift = {
      findings: isWhole ? found : [...fresh, ...earlier].slice(0, MOST_FINDINGS),
      checkedAt: new Date().toISOString(),
      operationId,
      error: error === null ? undefined : (JSON.parse(error) as Problem),
    };
    await tx.grain.updateMany({
      where: { environmentId: environment.id, key },
      data: { drift: JSON.stringify(drift) },
    });
    const isFurther = events.some(({ type }) => type === 'drift');
    if (fresh.length > 0) events.push({ type: 'drift', path, operationId, isFurther });
  }
}
