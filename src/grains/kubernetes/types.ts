import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { Refusal } from '../../problem.ts';
import { type Client, kubectlFailed } from '../cluster/kubectl.ts';
import { groupOf, isDefinition, type KubernetesObject, titleOf, typeOf } from '../cluster/objects.ts';

const DEFINITION_MS = 60_000;
const POLL_MS = 200;

const definitionSchema = z.object({
  group: z.string(),
  scope: z.string(),
  names: z.object({ kind: z.string() }),
  versions: z.array(z.object({ served: z.boolean() })),
});

/** A kind of object, in the version that the cluster prefers. */
export interface ServedType {
  apiVersion: string;
  isNamespaced: boolean;
  /** As `kubectl get` takes it. */
  resource: string;
}

/** By `typeOf`. */
export type ServedTypes = ReadonlyMap<string, ServedType>;

/**
 * What the cluster serves. One extension that is down, such as a metrics server, fails the listing only if `needed`
 * has its group, since its objects would otherwise seem to be gone.
 */
export async function listTypes(
  { kubectl }: Client,
  needed: { apiVersion: string }[],
  filters: string[] = [],
): Promise<ServedTypes> {
  const reply = await kubectl(['api-resources', '--no-headers', ...filters]);
  const rows = [...reply.stdout.matchAll(/^(\S+) .*?(\S+) +(true|false) +(\S+) *$/gm)];
  const isMissing = (each: { apiVersion: string }): boolean => reply.stderr.includes(` ${groupOf(each)}/`);
  if (rows.length === 0 || (reply.exitCode !== 0 && needed.some(isMissing)))
    throw kubectlFailed('list the kinds of object that the cluster has', reply);
  return new Map(
    rows.map(([, name = '', apiVersion = '', namespaced, kind = '']) => [
      typeOf({ apiVersion, kind }),
      { apiVersion, isNamespaced: namespaced === 'true', resource: `${name}.${groupOf({ apiVersion })}` },
    ]),
  );
}

/** The kind that a CustomResourceDefinition adds. */
export function definedBy(object: KubernetesObject): { type: string; isNamespaced: boolean } | undefined {
  const spec = isDefinition(object) ? definitionSchema.safeParse(object.spec).data : undefined;
  if (!spec?.versions.some(({ served }) => served)) return undefined;
  return { type: `${spec.names.kind}.${spec.group}`, isNamespaced: spec.scope === 'Namespaced' };
}

/** The cluster takes a moment to serve a kind that was just defined. */
export async function waitForDefinitions(client: Client, objects: KubernetesObject[]): Promise<void> {
  const deadline = Date.now() + DEFINITION_MS;
  let waiting = objects.filter(definedBy);
  while (waiting.length > 0) {
    const types = await listTypes(client, []);
    waiting = waiting.filter((each) => !types.has(definedBy(each)?.type ?? ''));
    if (waiting[0] && Date.now() > deadline) {
      throw new Refusal('invalid', {
        code: 'definition_not_served',
        message: `After a minute, the cluster still does not serve the ${titleOf(waiting[0])}.`,
        hint: 'See its status with "kubectl describe". Another definition may have taken one of its names.',
      });
    }
    if (waiting.length > 0) await delay(POLL_MS);
  }
}
