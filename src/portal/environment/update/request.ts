import type { OperationRequest, Problem } from '../../../client/index.ts';
import { type EditableInput, type Edits, requestInputs } from '../../inputs/edits.ts';
import type { ReferenceChoices } from '../../inputs/references.ts';

export const VERSIONS = ['deployed', 'latest', 'branch', 'tag', 'commit'] as const;

/** What the Update dialog's form holds. */
export interface Draft {
  version: (typeof VERSIONS)[number];
  /** The branch, tag or commit. */
  ref: string;
  /** Of a rollback, which takes the place of the version and the inputs. */
  revision?: number;
  edits: Edits;
  references?: ReferenceChoices;
  /** The grains that the server has said it would destroy. */
  removals: string[];
  allowsRemoval: boolean;
  limit: string;
  tags: string;
  skipTags: string;
  verbosity: number;
  comment: string;
}

/** What the button that opens the dialog has chosen. */
export type UpdateStart = Partial<Pick<Draft, 'version' | 'revision'>>;

export function newDraft({ version = 'deployed', revision }: UpdateStart): Draft {
  return {
    ...{ version, revision, ref: '', edits: new Map(), removals: [], allowsRemoval: false },
    ...{ limit: '', tags: '', skipTags: '', verbosity: 0, comment: '' },
  };
}

/** A removal was allowed for one update, so another version or other inputs must ask again. */
export function editDraft(draft: Draft, changes: Partial<Draft>): Draft {
  const isAnother = ['version', 'ref', 'edits', 'references'].some((field) => field in changes);
  return {
    ...draft,
    ...(isAnother && { removals: [], allowsRemoval: false }),
    ...changes,
  };
}

/** Adds to the form the grains that a refusal asks to confirm. */
export function withRefusal(draft: Draft, problems: Problem[]): Draft {
  const removals = problems.flatMap(({ code, path }) =>
    code === 'removal_not_allowed' && path ? [path] : [],
  );
  return removals.length > 0 ? { ...draft, removals } : draft;
}

export function buildUpdate(draft: Draft, fields: EditableInput[], review: boolean): OperationRequest {
  return {
    kind: 'update',
    review,
    ...targetOf(draft),
    ...requestInputs(fields, draft.edits),
    allow_removal: draft.allowsRemoval,
    limit: draft.limit.trim() || undefined,
    tags: listOf(draft.tags),
    skip_tags: listOf(draft.skipTags),
    verbosity: draft.verbosity || undefined,
    comment: draft.comment.trim() || undefined,
  };
}

function targetOf({ version, ref, revision }: Draft): Partial<OperationRequest> {
  if (revision !== undefined) return { revision };
  if (version === 'deployed') return {};
  return version === 'latest' ? { latest: true } : { source: { [version]: ref.trim() } };
}

/** Text with only commas is sent as it is, and refused: it must not widen the update to every task. */
function listOf(text: string): string[] | undefined {
  return text.trim() === '' ? undefined : text.split(',').map((word) => word.trim());
}
