import { createHash } from 'node:crypto';
import type { Run } from '../sdk/run.ts';

/** Where a grain's stack is. It is stored data. */
export interface Deployment {
  region: string;
  name: string;
  /** The stack's ARN, which also names its account. It is saved before the stack gets any resource. */
  id?: string;
  /** The templates that may be in S3. */
  uploads: StoredTemplate[];
}

export interface StoredTemplate {
  bucket: string;
  region: string;
  key: string;
}

export function recordOf(run: Run): Deployment | undefined {
  return run.deployment as Deployment | undefined;
}

export function saveRecord(run: Run, { region, name, id, uploads }: Deployment): Promise<void> {
  const stored = uploads.map(({ bucket, region, key }) => ({ bucket, region, key }));
  return run.saveDeployment({ region, name, ...(id !== undefined && { id }), uploads: stored });
}

/** The digest tells apart grains whose names differ only in what a stack's name cannot hold. */
export function nameStack(prefix: string, run: Pick<Run, 'environmentId' | 'stateName'>): string {
  const { environmentId, stateName } = run;
  const digest = createHash('sha256').update(`${environmentId}/${stateName}`).digest('hex').slice(0, 6);
  return [prefix, environmentId.slice(0, 20), stateName.slice(0, 30), digest]
    .join('-')
    .replace(/[^a-z\d]+/gi, '-');
}

export function without<Item extends StoredTemplate>(items: Item[], others: StoredTemplate[]): Item[] {
  return items.filter(
    ({ bucket, key }) => !others.some((other) => other.bucket === bucket && other.key === key),
  );
}
