import type { Tag } from '../model/tags.ts';
import { chooseTags } from '../planning/tags.ts';
import { type LockedEnvironment, saveEnvironment } from '../store/lock.ts';

/** Chooses the custom tags anew, as a launch would now. Each grain gets them with its next deploy. */
export async function retag(locked: LockedEnvironment, given: Tag[], isFromMember = false): Promise<void> {
  const { tx, environment, space } = locked;
  const { repositoryName } = await tx.environment.findUniqueOrThrow({
    where: { id: environment.id },
    select: { repositoryName: true },
  });
  const blueprint = { name: environment.blueprintName, repository: repositoryName ?? undefined };
  const custom = await chooseTags(tx, space.id, blueprint, { given, isFromMember });
  const system = environment.tags.filter(({ origin }) => origin === 'system');
  await saveEnvironment(locked, { tags: [...system, ...custom] });
}
