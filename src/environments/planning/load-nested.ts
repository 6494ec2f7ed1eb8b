import { LIMITS } from '../../blueprint/limits.ts';
import { type Origin, pinKey, type Source } from '../../blueprint/source.ts';
import { didYouMean } from '../../blueprint/suggest.ts';
import { type PinnedOrigin, type Pinning, pinOrigin } from '../../catalog/pins.ts';
import { indexTree, readTreeFile } from '../../catalog/tree-index.ts';
import type { Space } from '../../db/generated/client.ts';
import { Refusal } from '../../problem.ts';
import type { ServerContext } from '../context.ts';
import type { StoredPin } from '../store/revisions.ts';
import { checkContent, type Verdict } from './check.ts';

export interface Nested extends Verdict {
  path: string;
  /** The same for the same file in the same tree. */
  identity: string;
  /** What its own sources mean when they name no repository. */
  home: Origin;
}

export interface NestedLoader {
  blueprint(source: Source, candidates: (path: string) => string[]): Promise<Nested>;
  pins(): PinnedOrigin[];
}

/** Pins each origin and reads each file once, however often it is nested. An origin with a `kept` pin stays at that commit. */
export function createNestedLoader(
  context: ServerContext,
  space: Space,
  { kept = [], ...pinning }: Pinning & { kept?: StoredPin[] },
): NestedLoader {
  const { db } = context;
  const pins = new Map<string, PinnedOrigin>();
  const verdicts = new Map<string, Verdict>();

  async function pinOnce(source: Source): Promise<PinnedOrigin> {
    const key = pinKey(source);
    const stored = kept.find((pin) => pin.key === key);
    if (stored?.treeId)
      return { ...stored, treeId: stored.treeId, branch: undefined, path: stored.path ?? undefined };
    const pin = pins.get(key) ?? (await pinOrigin(context.catalog, space, source, pinning));
    pins.set(key, pin);
    return pin;
  }

  return {
    pins: () => [...pins.values()],
    async blueprint(source, candidates) {
      const pin = await pinOnce(source);
      const written = pin.path ?? source.path;
      const { files } = await indexTree(db, pin.treeId);
      const path = candidates(written).find((file) => files.has(file));
      if (path === undefined) {
        throw new Refusal('invalid', {
          code: 'source_not_found',
          message: `The repository "${pin.store}" has no blueprint at "${written}".`,
          hint:
            didYouMean(written, files) ??
            'Name its file, or the folder that has a file named after the grain.',
        });
      }

      const identity = `${pin.treeId}:${path}`;
      const read = async (): Promise<Verdict> =>
        checkContent(
          context,
          space,
          (await readTreeFile(db, pin.treeId, path, LIMITS.fileBytes)) ?? Buffer.alloc(0),
        );
      const verdict = verdicts.get(identity) ?? (await read());
      verdicts.set(identity, verdict);
      const { store, url, token, ref } = source;
      return {
        ...verdict,
        path,
        identity,
        home: { store, url, token, ref: pin.path === undefined ? ref : { type: 'commit', name: pin.commit } },
      };
    },
  };
}
