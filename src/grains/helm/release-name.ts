import { createHash } from 'node:crypto';
import { Refusal } from '../../problem.ts';
import type { Run } from '../sdk/run.ts';

const LONGEST = 53;
const LABEL = '[a-z\\d]([a-z\\d-]*[a-z\\d])?';
const RELEASE_NAME = new RegExp(`^${LABEL}(\\.${LABEL})*$`);

type Grain = Pick<Run, 'environmentId' | 'stateName'>;

export function checkReleaseName(name: string): string {
  if (name.length <= LONGEST && RELEASE_NAME.test(name)) return name;
  throw new Refusal('invalid', {
    code: 'invalid_release_name',
    message: `${JSON.stringify(name.slice(0, 100))} cannot be the name of a Helm release.`,
    hint: `Use up to ${String(LONGEST)} lower-case letters, digits, dashes and dots. "| downcase" lowers a value.`,
    path: 'release',
  });
}

/** `GRAIN-ENVID`. Charts name Services after it, which must start with a letter. A name that had to change gets a digest. */
export function defaultReleaseName({ environmentId, stateName }: Grain): string {
  const id = environmentId.toLowerCase();
  const words = stateName.toLowerCase().match(/[a-z\d]+/g) ?? [];
  const slug = words
    .join('-')
    .replace(/^[^a-z]+/, '')
    .slice(0, LONGEST - id.length - 6)
    .replace(/-$/, '');
  return slug === stateName ? `${slug}-${id}` : `${slug || 'grain'}-${digest(stateName, 4)}-${id}`;
}

/** The value of the label that marks a release as this grain's. */
export function ownerOf({ environmentId, stateName }: Grain): string {
  return `${environmentId}.${digest(stateName, 16)}`;
}

function digest(text: string, length: number): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}
