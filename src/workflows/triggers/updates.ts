import { createHash } from 'node:crypto';
import type { Keyring } from '../../access/keyring.ts';
import { loadParameters } from '../../access/parameters.ts';
import { ACCOUNT } from '../../access/spaces.ts';
import type { EnabledWorkflow } from '../../catalog/enabled-workflows.ts';
import type { Queries } from '../../db/database.ts';
import { seal, type Sealed, unseal } from '../../environments/model/sealed.ts';
import { attachedTo } from '../../environments/planning/attachments.ts';
import { accepts } from '../../environments/status.ts';
import { findTracked } from '../../environments/store/detail.ts';
import { loadGrains, readerOf } from '../../environments/store/grains.ts';
import { asText } from '../../json-text.ts';
import type { Watched } from './attach.ts';
import { fireEvent, listensTo } from './events.ts';

// These two events are no change to an environment, so the outbox does not have them. They are found by comparing.

/** For each event, gives a name for each thing that is newer than what the environment has deployed. */
const DETECTORS = [
  ['Updates Detected', findNewCommits],
  ['Parameter Updates Detected', findNewParameters],
] as const;

/** Changes whenever there may be something new to detect in the space. */
export async function stampOfUpdates(
  tx: Queries,
  spaceId: number,
  enabled: EnabledWorkflow[],
): Promise<unknown> {
  if (!DETECTORS.some(([event]) => enabled.some((workflow) => listensTo(workflow, event)))) return null;
  return tx.$queryRaw`
    SELECT (SELECT md5(string_agg(commit, '' ORDER BY repository_id, h.branch))
        FROM heads h JOIN repositories r ON r.id = h.repository_id WHERE space_id = ${spaceId}) AS heads,
      (SELECT md5(string_agg(md5(value), '' ORDER BY level, key)) FROM parameters WHERE level IN (${ACCOUNT}, ${spaceId})) AS parameters`;
}

/** What an environment was already behind on when a workflow began to listen triggers nothing. */
export async function detectUpdates(
  tx: Queries,
  keyring: Keyring,
  environments: Watched[],
  enabled: EnabledWorkflow[],
): Promise<void> {
  const watches = await tx.watch.findMany({
    where: { environmentId: { in: environments.map(({ id }) => id) }, noticed: { not: null } },
  });
  for (const environment of environments) {
    const { id: environmentId, spaceId, labels, status, isFirstLook } = environment;
    const attached = attachedTo(labels, enabled).filter((workflow) => workflow.spaceId === spaceId);
    const stored = watches.find((watch) => watch.environmentId === environmentId)?.noticed;
    const before = stored ? unseal(keyring, 'noticed', stored) : {};
    const noticed: Sealed['noticed'] = {};
    for (const [event, detect] of DETECTORS) {
      const workflows = attached.filter((workflow) => listensTo(workflow, event));
      if (workflows.length === 0) continue;
      const hasListenedSinceLaunch = workflows.every(({ enabledAt }) => enabledAt <= environment.startedAt);
      const known = before[event] ?? (hasListenedSinceLaunch && isFirstLook ? [] : undefined);
      // A change that is under way may be catching up. Its end raises the version, which brings the environment back here.
      const found = accepts(status, 'checked') ? await detect(tx, keyring, environment) : (known ?? []);
      noticed[event] = found;
      if (known && found.some((name) => !known.includes(name)))
        await fireEvent(tx, { environmentId, event, workflows });
    }
    if (JSON.stringify(noticed) !== JSON.stringify(before))
      await tx.watch.updateMany({
        where: { environmentId },
        data: { noticed: seal(keyring, 'noticed', noticed) },
      });
  }
}

async function findNewCommits(tx: Queries, _keyring: Keyring, { id }: Watched): Promise<string[]> {
  const tracked = await findTracked(tx, [id]);
  const used = tracked.filter(({ inUse }) => inUse);
  // As for the environment's own flag, the blueprint counts when no grain tracks a branch.
  const counted = used.length > 0 ? used : tracked.filter(({ key }) => key === null);
  return counted.flatMap(({ commit, latest }) => (commit === latest ? [] : latest));
}

async function findNewParameters(tx: Queries, keyring: Keyring, { id, spaceId }: Watched): Promise<string[]> {
  const grains = await loadGrains(readerOf(tx, keyring, id));
  const deployed = grains.flatMap(({ scope }) => Object.entries(scope?.params ?? {}));
  const names = deployed.map(([name]) => name);
  const current = new Map(Object.entries(await loadParameters(tx, keyring, spaceId, names, id)));
  const changed = deployed.flatMap(([name, { data }]) => {
    const value = current.get(name);
    if (!value || asText(value.data) === asText(data)) return [];
    return createHash('sha256')
      .update(`${name}\n${asText(value.data)}`)
      .digest('base64');
  });
  return [...new Set(changed)];
}
