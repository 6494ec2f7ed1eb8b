import type { Reads } from '../model.ts';
import type { MapNode } from '../yaml/tree.ts';
import type { Findings } from './findings.ts';
import { Section } from './section.ts';

export const POD_KEYS = ['service-account', 'runner-namespace', 'image'];
const KUBERNETES_KEYS = ['node-selector', 'pod-labels', 'pod-annotations', 'tolerations'];

/**
 * Gathers the keys that place a run's pod into one map. Only an agent on Kubernetes reads them, and so checks their
 * values. `around` are the sections that may also hold a `service-account`, outermost first.
 */
export function readPlacement(agent: Section, around: Section[], findings: Findings): MapNode {
  const { key = agent.place, value } = agent.take('kubernetes') ?? {};
  const kubernetes = new Section(value, key, value?.type === 'map' ? findings : findings.lenient());
  // It names another cluster to deploy to.
  kubernetes.refuse(['permissions']);
  const own = kubernetes.takeAll(KUBERNETES_KEYS);
  kubernetes.finish();
  const maps = [...around.map((each) => each.takeAll(['service-account'])), agent.takeAll(POD_KEYS), own];
  return { ...own, members: new Map(maps.flatMap(({ members }) => [...members])) };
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
