import { isDeepStrictEqual } from 'node:util';
import { demand } from '../access/people/permissions.ts';
import type { EnvironmentSettings } from '../blueprint/model.ts';
import { changeCollaborators, changeLabels, renameEnvironment } from '../environments/commands/edit.ts';
import { removeEnd, renew } from '../environments/commands/reschedule.ts';
import { retag } from '../environments/commands/retag.ts';
import { type LockedEnvironment, saveEnvironment } from '../environments/store/lock.ts';
import type { Judge } from '../policies/verdicts.ts';
import { Refusal } from '../problem.ts';
import type { Wanted } from './wanted.ts';

/** Makes the edits that the file's `environment` map has had since it was last applied. Other edits by hand stay. */
export async function applySettings(locked: LockedEnvironment, wanted: Wanted, judge: Judge): Promise<void> {
  const { file, settings, request, actor } = wanted;
  // Settings that an earlier release stored have no `viewers`.
  const before = {
    viewers: [],
    ...(JSON.parse(file.appliedSettings ?? '{}') as Partial<EnvironmentSettings>),
  };
  const differs = (...keys: (keyof EnvironmentSettings)[]): boolean =>
    keys.some((key) => !isDeepStrictEqual(before[key], settings[key]));
  const { ownerEmail } = locked.environment;
  if (settings.ownerEmail !== ownerEmail) {
    throw new Refusal('invalid', {
      code: 'owner_changed',
      path: 'environment.owner_email',
      message: `The environment belongs to ${ownerEmail}, and its owner cannot be changed.`,
      hint: 'Put that address back, and add the other person as a collaborator.',
    });
  }

  if (differs('name')) {
    await requireOwner(locked, wanted, 'Renaming an environment');
    await renameEnvironment(locked, settings.name, actor.name);
  }
  if (differs('collaborators', 'viewers', 'allSpaceMembers')) {
    await requireOwner(locked, wanted, "Changing an environment's collaborators");
    const { collaborators: emails, viewers: readOnly, allSpaceMembers } = settings;
    await changeCollaborators(locked, { emails, readOnly, allSpaceMembers }, actor);
  }
  if (differs('labels'))
    await changeLabels(locked, { added: settings.labels, removed: before.labels ?? [] }, actor.name);
  if (differs('description'))
    await saveEnvironment(locked, {}, { description: settings.description ?? null });
  if (differs('tags')) await retag(locked, request.tags);
  if (!differs('duration')) return;
  const { duration } = settings;
  const extender = { actor, judge };
  const isMoved = await (duration === undefined
    ? removeEnd(locked, extender)
    : renew(locked, { duration }, extender));
  if (isMoved) locked.events.push({ type: 'request', action: 'reschedule', actor: actor.name });
}

async function requireOwner(
  { tx, environment, space }: LockedEnvironment,
  { caller }: Wanted,
  what: string,
): Promise<void> {
  const { email } = caller;
  const owned = await tx.environment.count({
    where: {
      id: environment.id,
      participants: { has: email },
      OR: [{ ownerEmail: email }, { initiatorEmail: email }],
    },
  });
  demand(caller, 'owner', { spaceId: space.id, relationship: owned > 0 ? 'owner' : 'none' }, what);
}
