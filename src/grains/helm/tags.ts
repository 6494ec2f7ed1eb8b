import { type Problem, problemOf } from '../../problem.ts';
import { kubectlFailed } from '../cluster/kubectl.ts';
import type { KubernetesObject } from '../cluster/objects.ts';
import { tagsAsMetadata } from '../cluster/tags.ts';
import type { Session } from './helm.ts';
import type { Install } from './job.ts';

/**
 * Tags the installed objects as a field manager of their own. So Helm leaves the tags alone, a tag that is no longer
 * given goes, and no pod restarts. The release works without them, so a failure is only a warning.
 */
export async function tagObjects(
  live: KubernetesObject[],
  { autoTag }: Install,
  { cluster, run }: Session,
): Promise<Problem[]> {
  const tagged = live.flatMap(({ apiVersion, kind, metadata: { name, namespace, uid, annotations } }) => {
    const tags = autoTag?.except.includes(kind) === false ? run.tags : new Map<string, string>();
    if (tags.size === 0 && annotations?.['grainyard/tags'] === undefined) return [];
    // With a uid, the apply cannot make an object that has gone since.
    return { apiVersion, kind, metadata: { name, namespace, uid, ...tagsAsMetadata(tags) } };
  });
  if (tagged.length === 0) return [];
  const options = [
    '--server-side',
    '--force-conflicts',
    '--validate=false',
    '--field-manager=grainyard-tags',
  ];
  const reply = await cluster.kubectl(['apply', ...options], tagged);
  if (reply.exitCode === 0) return [];
  return [{ ...problemOf(kubectlFailed("tag the release's objects", reply)), code: 'tags_not_set' }];
}
