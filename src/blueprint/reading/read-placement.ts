import type { Reads } from '../model.ts';
import type { MapNode } from '../yaml/tree.ts';
import type { Findings } from './findings.ts';
import { Section } from './section.ts';

export const POD_KEYS = ['service-account', 'runner-namespace', 'image'];
const KUBERNETES_KEYS = ['node-selector', 'pod-labels', 'pod-annotations', 'tolerations'];

/**
 * Gathers the keys that place a run's pod into one map. Only an agent on Kubernetes reads them, and so checks their
 * values. `around` are the sections that may also hold a `service-account`, outermost first. `permissions`
 * is the `agent` map with nothing but `kubernetes.permissions`.
 */
export function readPlacement(
  agent: Section,
  around: Section[],
  readsPermissions: boolean,
  findings: Findings,
): { placement: MapNode; permissions?: MapNode } {
  const member = agent.take('kubernetes');
  const { key = agent.place, value } = member ?? {};
  const kubernetes = new Section(value, key, value?.type === 'map' ? findings : findings.lenient());
  // It names another cluster to deploy to.
  if (!readsPermissions) kubernetes.refuse(['permissions']);
  const named = kubernetes.takeAll(['permissions']);
  const own = kubernetes.takeAll(KUBERNETES_KEYS);
  kubernetes.finish();
  const maps = [...around.map((each) => each.takeAll(['service-account'])), agent.takeAll(POD_KEYS), own];
  const placement = { ...own, members: new Map(maps.flatMap(({ members }) => [...members])) };
  if (!member || named.members.size === 0) return { placement };
  const members = new Map([['kubernetes', { key: member.key, value: named }]]);
  return { placement, permissions: { ...agent.takeAll([]), members } };
}

export function joinReads(a: Reads, b: Reads): Reads {
  const all = (name: Exclude<keyof Reads, 'references'>): string[] => [
    ...new Set([...(a[name] ?? []), ...(b[name] ?? [])]),
  ];
  const grains = all('grains');
  const readsAny = [a, b].some((each) => each.grains.length > 0 && !each.outputs);
  const references = [a, b].flatMap((each) => each.references ?? []);
  return {
    ...{ inputs: all('inputs'), params: all('params'), grains },
    ...(grains.length > 0 && !readsAny && { outputs: all('outputs') }),
    ...(references.length > 0 && { references }),
  };
}
