import { clearFormerClusters, type Placement, type Removed } from '../cluster/former.ts';
import { changesOfUninstall } from './changes.ts';
import { type Session, variablesOf } from './helm.ts';
import type { Release, ReleaseName } from './releases.ts';
import { findOwnReleases, uninstall } from './remove.ts';

/** `spared` is the grain's release in its current cluster. */
export function uninstallFromFormerClusters(
  { job, run, former }: Pick<Session, 'job' | 'run' | 'former'>,
  spared?: Release,
): Promise<Removed & { remaining: Placement<ReleaseName>[] }> {
  return clearFormerClusters(
    former,
    {
      titleOf: ({ name, namespace }) => `release ${namespace}/${name}`,
      async remove(names, cluster) {
        const session = { job, run, cluster };
        const { releases, warnings } = await findOwnReleases(names, session);
        const left = releases.filter(({ secret }) => secret.metadata.uid !== spared?.secret.metadata.uid);
        if (!run.dryRun) for (const release of left) await uninstall(release, session);
        return { changes: left.flatMap(changesOfUninstall), warnings };
      },
    },
    variablesOf(job),
    run,
  );
}
