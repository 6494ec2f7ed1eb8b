import { pinKey } from '../../blueprint/source.ts';
import type { GrainStatus } from '../../db/generated/client.ts';
import { createMasker } from '../../masking/masker.ts';
import { enclosingEntry, entryOf, shownPath } from '../model/graph.ts';
import type { Drift } from '../model/operations.ts';
import type { MaskedInputs } from '../model/sealed.ts';
import type { RunView } from './runs.ts';

export interface GrainView {
  position: number;
  path: string;
  kind: string;
  /** `blocked` is a pending grain that depends on a failed one. */
  status: GrainStatus | 'blocked' | 'awaiting' | 'skipped';
  /** The paths of grains in the same blueprint. */
  dependsOn: string[];
  inputs: MaskedInputs['inputs'];
  sources: {
    path: string;
    store: string | null;
    branch: string | null;
    commit: string | null;
    latest: string | null;
  }[];
  runs: RunView[];
  drift?: Drift;
  grains?: GrainView[];
}

type PinView = Partial<Record<'path' | 'store' | 'branch' | 'commit' | 'latest', string | null>>;

export function viewSources(
  { sources, secrets = [] }: Omit<MaskedInputs, 'inputs'>,
  findPin: (key: string) => PinView | undefined,
): GrainView['sources'] {
  const masker = createMasker(secrets);
  const mask = (text: string | null | undefined): string | null => (text ? masker.text(text) : null);
  return sources.map((source) => {
    const { path, store, branch, commit, latest = null } = findPin(pinKey(source)) ?? {};
    return {
      path: masker.text(path ?? source.path),
      store: mask(store),
      branch: mask(branch),
      commit: mask(commit),
      latest,
    };
  });
}

/** Joins each nested blueprint's entry and exit into one grain, with its own grains under it. */
export function nestGrains(rows: GrainView[]): GrainView[] {
  const byPath = new Map(rows.map((row) => [row.path, row]));
  const within = new Map<string, GrainView[]>();
  // A removal that has failed halfway may have left an entry without its exit, or a grain without its entry.
  for (const row of rows.filter(({ path }) => path === shownPath(path) || !byPath.has(shownPath(path)))) {
    const enclosing = byPath.has(enclosingEntry(row.path)) ? enclosingEntry(row.path) : '';
    const siblings = within.get(enclosing) ?? [];
    within.set(enclosing, siblings);
    siblings.push({ ...row, path: shownPath(row.path) });
  }

  const under = (enclosing: string): GrainView[] =>
    (within.get(enclosing) ?? []).map((row) => {
      const entry = byPath.get(entryOf(row.path));
      const dependsOn = (entry ?? row).dependsOn.filter((path) => path !== enclosing);
      if (!entry) return { ...row, dependsOn };
      const grains = under(entry.path);
      return {
        ...entry,
        path: row.path,
        dependsOn,
        grains,
        runs: [...entry.runs, ...row.runs],
        status: statusOf(entry, grains, row),
      };
    });
  return under('');
}

function statusOf(entry: GrainView, grains: GrainView[], exit: GrainView): GrainView['status'] {
  if (entry.status !== 'deployed') return entry.status;
  const some = (...statuses: GrainView['status'][]): boolean =>
    [...grains, exit].some(({ status }) => statuses.includes(status));
  if (some('destroy_failed')) return 'destroy_failed';
  if (some('destroying', 'destroyed', 'dropped')) return 'destroying';
  if (some('awaiting')) return 'awaiting';
  if (some('deploying')) return 'deploying';
  return exit.status === 'blocked' ? 'failed' : exit.status;
}
