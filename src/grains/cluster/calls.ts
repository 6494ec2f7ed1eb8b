import { z } from 'zod';
import { parseJson } from '../../json-text.ts';
import { type Client, kubectlFailed, type Reply } from './kubectl.ts';
import { type KubernetesObject, objectSchema } from './objects.ts';

/** Finalizers may have a load balancer or a volume to remove. */
const DELETE_TIMEOUT = '--timeout=15m';
const listSchema = z.object({ kind: z.literal('List'), items: z.array(objectSchema) });

/** Returns once they are gone. */
export async function deleteObjects({ kubectl }: Client, objects: KubernetesObject[]): Promise<void> {
  if (objects.length === 0) return;
  const reply = await kubectl(['delete', '--ignore-not-found', DELETE_TIMEOUT], objects);
  if (reply.exitCode !== 0) throw kubectlFailed('delete the objects', reply);
}

export function objectsPrinted({ stdout }: Reply): KubernetesObject[] {
  if (stdout.trim() === '') return [];
  const printed = parseJson(stdout);
  return listSchema.safeParse(printed).data?.items ?? [objectSchema.parse(printed)];
}
