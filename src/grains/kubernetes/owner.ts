import { createHash } from 'node:crypto';
import { Refusal } from '../../problem.ts';
import { type KubernetesObject, type Reference, titleOf } from '../cluster/objects.ts';
import type { Run } from '../sdk/run.ts';

/** On each object that a grain made: the environment's id, a slash, and the grain. */
export const OWNER = 'grainyard/owner';

export interface Owner {
  name: string;
  /** Each grain is a field manager of its own. So if two race to make an object, the second gets a conflict. */
  manager: string;
}

export function ownerOf({ environmentId, stateName }: Run): Owner {
  const digest = createHash('sha256').update(stateName).digest('hex').slice(0, 8);
  return { name: `${environmentId}/${stateName}`, manager: `grainyard-${environmentId}-${digest}` };
}

export function ownerNameOn({ metadata }: KubernetesObject): string | undefined {
  const name = metadata.annotations?.[OWNER];
  return typeof name === 'string' ? name : undefined;
}

/** The uid tells an object whose annotation someone has removed. */
export function isMadeBy(owner: Owner, live: KubernetesObject, recorded?: Reference): boolean {
  const name = ownerNameOn(live);
  return name === undefined
    ? recorded?.uid !== undefined && recorded.uid === live.metadata.uid
    : name === owner.name;
}

export function refuseIfOwnedElsewhere(owner: Owner, live: KubernetesObject): void {
  const name = ownerNameOn(live);
  if (name === undefined || name === owner.name) return;
  const [environment = '', ...grain] = name.split('/');
  const isSibling = owner.name.startsWith(`${environment}/`);
  throw new Refusal('conflict', {
    code: 'object_owned',
    message: `The ${titleOf(live)} belongs to the grain "${grain.join('/')}" of ${isSibling ? 'this environment' : `the environment ${environment}`}.`,
    hint: isSibling
      ? 'Keep it in one grain. To rename a grain, give it "moved-from".'
      : `Put {{ envId | downcase }} in the object's name or the grain's namespace. If that environment is gone, remove the annotation ${OWNER}.`,
  });
}
