import { requireVersion } from '../../access/versions.ts';
import { Refusal } from '../../problem.ts';
import type { Actor } from '../model/events.ts';
import type { Label } from '../planning/plan-launch.ts';
import { hasEnded } from '../status.ts';
import { distinctLabels, editLabels, MOST_LABELS, PUBLISHED_LABEL } from '../store/labels.ts';
import { type LockedEnvironment, saveEnvironment } from '../store/lock.ts';
import { claimName } from '../store/names.ts';
import { versionOfCollaborators } from '../store/relationships.ts';

// What can be changed about an environment without deploying anything.

export const BOUND_RUN_NOT_SHARED = {
  code: 'bound_run_not_shared',
  message: "A run shows what it read of its environment, so it has no collaborators but that environment's.",
  hint: 'Share the environment that it is bound to.',
};

export async function renameEnvironment(
  locked: LockedEnvironment,
  name: string,
  actor: string,
): Promise<void> {
  const { tx, environment, space } = locked;
  if (name === environment.name) return;
  // Two live environments of one name would stop the by-name routes for both.
  if (!hasEnded(environment.status) && !(await claimName(tx, space.id, name))) {
    throw new Refusal('conflict', {
      code: 'name_taken',
      path: 'name',
      message: `The space "${space.name}" already has a live environment named "${name}".`,
      hint: 'Choose another name.',
    });
  }
  await saveEnvironment(locked, { name, launchName: environment.launchName ?? environment.name });
  locked.events.push({ type: 'request', action: 'rename', actor });
}

/** Removes, and then adds. Removing a key without a value removes each label with that key. */
export async function changeLabels(
  locked: LockedEnvironment,
  { added, removed }: { added: Label[]; removed: { key: string; value?: string }[] },
  actor: string,
): Promise<void> {
  const isRemoved = (label: Label): boolean =>
    removed.some(({ key, value = label.value }) => key === label.key && value === label.value);
  if (locked.environment.isPublished && isRemoved(PUBLISHED_LABEL)) {
    throw new Refusal('conflict', {
      code: 'system_label',
      path: 'removed_labels',
      message: `The label "${PUBLISHED_LABEL.key}" stays for as long as the environment is published.`,
      hint: 'Unpublish the environment.',
    });
  }
  const edit = (before: Label[]): Label[] => {
    const labels = [...before.filter((label) => !isRemoved(label)), ...added];
    if (distinctLabels(labels).size <= Math.max(MOST_LABELS, before.length)) return labels;
    throw new Refusal('invalid', {
      code: 'too_many_labels',
      path: 'added_labels',
      message: `An environment may have ${String(MOST_LABELS)} labels at most.`,
    });
  };
  await editLabels(locked, edit, actor);
}

/** A list that is given replaces the environment's. */
export async function changeCollaborators(
  locked: LockedEnvironment,
  {
    emails,
    readOnly,
    allSpaceMembers,
    version,
  }: { emails?: string[]; readOnly?: string[]; allSpaceMembers?: boolean; version?: string },
  { name: actor, chainDepth }: Actor,
): Promise<void> {
  const before = await locked.tx.environment.findUniqueOrThrow({
    where: { id: locked.environment.id },
    select: {
      collaborators: true,
      viewers: true,
      allSpaceMembers: true,
      participants: true,
      ownerEmail: true,
      initiatorEmail: true,
      workflowRun: { select: { scope: true } },
    },
  });
  if (before.workflowRun && before.workflowRun.scope !== 'space')
    throw new Refusal('conflict', BOUND_RUN_NOT_SHARED);
  requireVersion('The list of collaborators', versionOfCollaborators(before), version);
  const lower = (addresses: string[]): string[] => addresses.map((email) => email.toLowerCase());
  const collaborators = [...new Set(emails ?? before.collaborators)];
  const owners = lower([before.ownerEmail, before.initiatorEmail]);
  // A removed user is still named, but is no participant. Saving the list again gives that address no rights back.
  const named = [...owners, ...lower(before.collaborators)];
  const participants = [...new Set([...owners, ...lower(collaborators)])].filter(
    (email) => before.participants.includes(email) || !named.includes(email),
  );
  const viewers = [...new Set(lower(readOnly ?? before.viewers))];
  await saveEnvironment(locked, {}, { collaborators, viewers, allSpaceMembers, participants });
  const added =
    lower(collaborators).some((email) => !lower(before.collaborators).includes(email)) ||
    viewers.some((email) => ![...before.viewers, ...before.participants].includes(email)) ||
    (allSpaceMembers === true && !before.allSpaceMembers);
  locked.events.push({ type: 'request', action: 'change_collaborators', actor, added, chainDepth });
}
