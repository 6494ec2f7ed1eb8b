import { LIMITS } from '../../blueprint/limits.ts';
import { type Origin, pinKey, type Source } from '../../blueprint/source.ts';
import { didYouMean } from '../../blueprint/suggest.ts';
import type { BlueprintOrigin } from '../../catalog/blueprints.ts';
import { type PinnedOrigin, pinOrigin } from '../../catalog/pins.ts';
import { indexTree, readTreeFile } from '../../catalog/tree-index.ts';
import type { Space } from '../../db/generated/client.ts';
import { Refusal } from '../../problem.ts';
import type { ServerContext } from '../context.ts';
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

/** Pins each origin and reads each file once, however often a launch nests it. */
export function createNestedLoader(
  context: ServerContext,
  space: Space,
  home: BlueprintOrigin | undefined,
): NestedLoader {
  const { db } = context;
  const pins = new Map<string, PinnedOrigin>();
  const verdicts = new Map<string, Verdict>();

  return {
    pins: () => [...pins.values()],
    async blueprint(source, candidates) {
      const pin = pins.get(pinKey(source)) ?? (await pinOrigin(context.catalog, space, source, home));
      pins.set(pin.key, pin);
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
