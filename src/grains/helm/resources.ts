import type { Resource } from '../../protocol/messages.ts';
import type { KubernetesObject } from '../cluster/objects.ts';
import { asResource } from '../cluster/resources.ts';
import type { Release } from './releases.ts';

/** The release, and then its objects. */
export function resourcesOf({ name, namespace, latest }: Release, live: KubernetesObject[]): Resource[] {
  const { name: chart, version } = latest.chart.metadata;
  const facts = {
    name,
    namespace,
    chart,
    version,
    revision: String(latest.version),
    status: latest.info.status,
  };
  const attributes = Object.entries(facts).map(([key, value]) => ({ name: key, value }));
  return [{ name, type: 'helm_release', attributes }, ...live.map(asResource)];
}
