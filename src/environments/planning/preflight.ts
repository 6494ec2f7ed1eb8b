import { credentialNames } from '../../access/credentials.ts';
import { loadRouter } from '../../agents/routing.ts';
import type { InputDefinition } from '../../blueprint/model.ts';
import { pinKey } from '../../blueprint/source.ts';
import { didYouMean } from '../../blueprint/suggest.ts';
import { uploadsAmong } from '../../blueprint/uploads.ts';
import type { PinnedOrigin, Pinning } from '../../catalog/pins.ts';
import { indexTree } from '../../catalog/tree-index.ts';
import type { Database } from '../../db/database.ts';
import type { Space } from '../../db/generated/client.ts';
import { withSecretsMasked } from '../../masking/problems.ts';
import type { Problem } from '../../problem.ts';
import type { ServerContext } from '../context.ts';
import type { GraphNode } from '../model/graph.ts';
import { type ResolvedValues, secretsIn } from '../model/values.ts';
import { dryRender, type DryRun, inGrain, refuseIfAny } from './dry-render.ts';
import { pinSources } from './pin-sources.ts';

export interface Preflight {
  dryRuns: DryRun[];
  /** For the sources that had none. */
  pins: PinnedOrigin[];
  /** All that the grains would be given. */
  secrets: string[];
}

/** The checks that a launch and an update share. They refuse whatever can be known to fail before anything runs. */
export async function preflight(
  { db, catalog }: ServerContext,
  space: Space,
  revision: { nodes: GraphNode[]; resolved: ResolvedValues; declared: InputDefinition[] } & Pinning,
  pinned: { stored: { key: string }[]; added: PinnedOrigin[] },
): Promise<Preflight> {
  const { nodes, resolved } = revision;
  const dryRuns = await dryRender(nodes, resolved, {
    router: await loadRouter(db.prisma, space),
    credentials: await credentialNames(db.prisma, space.id),
  });
  checkMounts(dryRuns, uploadsAmong(revision.declared, resolved.inputs), resolved);
  const keys = new Set([...pinned.stored, ...pinned.added].map(({ key }) => key));
  const unpinned = dryRuns.flatMap(({ sources }) => sources).filter((source) => !keys.has(pinKey(source)));
  const secrets = [...new Set([...secretsIn(resolved), ...dryRuns.flatMap((grain) => grain.secrets)])];
  const pins = [
    ...pinned.added,
    ...(await withSecretsMasked(secrets, pinSources(catalog, space, unpinned, revision))),
  ];
  await checkPaths(db, dryRuns, pins, resolved);
  return { dryRuns, pins, secrets };
}

/** Only an input of type `file` is checked against its uploader, so no other text may name an upload. */
function checkMounts(dryRuns: DryRun[], given: string[], resolved: ResolvedValues): void {
  const problems = dryRuns.flatMap(({ node, uploads = [] }) =>
    uploads
      .filter(({ id }) => id !== undefined && !given.includes(id))
      .map(({ name }) =>
        inGrain(node, {
          code: 'upload_not_found',
          message: `The directory ${name} does not name an input of type "file".`,
          hint: 'Write "env-storage/{{ .inputs.NAME }}". For a nested blueprint, the outermost input must have that type too.',
        }),
      ),
  );
  refuseIfAny(problems, resolved);
}

/** Refuses a path that its commit lacks. Found at teardown, a mistyped one could no longer be fixed by a commit. */
async function checkPaths(
  db: Database,
  dryRuns: DryRun[],
  pins: PinnedOrigin[],
  resolved: ResolvedValues,
): Promise<void> {
  const byKey = new Map(pins.map((pin) => [pin.key, pin]));
  const problems: Problem[] = [];
  for (const { node, sources } of dryRuns) {
    // Deploy and destroy often share a source.
    for (const source of new Map(sources.map((each) => [`${pinKey(each)} ${each.path}`, each])).values()) {
      const pin = byKey.get(pinKey(source));
      if (!pin) continue;
      const path = pin.path ?? source.path;
      const tree = await indexTree(db, pin.treeId);
      if (tree.mayHold(path)) continue;
      problems.push(
        inGrain(node, {
          code: 'source_not_found',
          message: `The repository "${pin.store}" has no "${path}" at commit ${pin.commit.slice(0, 12)}.`,
          hint:
            didYouMean(path, tree.paths) ??
            'Paths start at the root of the repository. Commit the file, then sync the repository.',
        }),
      );
    }
  }
  refuseIfAny(problems, resolved);
}
