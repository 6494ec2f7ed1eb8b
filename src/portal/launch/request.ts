import type { Problem, Schemas } from '../../client/index.ts';
import { type EditableInput, type Edits, requestInputs } from '../inputs/edits.ts';
import type { ReferenceChoices } from '../inputs/references.ts';
import type { SettingsDraft } from '../workflows/settings-fields.tsx';

export interface Draft {
  name: string;
  /** Empty for no end, and undefined until the user chooses one. */
  duration?: string;
  edits: Edits;
  /** By name. An empty value stands for the default. */
  tags?: Record<string, string>;
  references?: ReferenceChoices;
  workflows?: ReadonlyMap<string, SettingsDraft>;
}

export function durationOf({ duration }: Draft, policies: Schemas['Policies']): string {
  return policies.always_on ? '' : (duration ?? policies.default_duration ?? policies.max_duration ?? '');
}

/** It names the commit, so that a push changes nothing that the form and the plan have shown. */
export function buildLaunch(
  blueprint: Schemas['Blueprint'],
  draft: Draft,
  fields: EditableInput[],
): Schemas['LaunchInput'] {
  return {
    blueprint_name: blueprint.name,
    repository_name: blueprint.repository_name,
    source: { branch: blueprint.repository_branch ?? undefined, commit: blueprint.commit },
    environment_name: draft.name.trim() || undefined,
    duration: durationOf(draft, blueprint.policies) || undefined,
    tags: draft.tags,
    ...requestInputs(fields, draft.edits),
  };
}

/** Gives a problem the path of the field that caused it, where the server can only name a grain or a policy. */
export function placeProblem(problem: Problem, fields: EditableInput[], edits: Edits): Problem {
  const { code, message } = problem;
  if (code === 'max_duration_exceeded') return { ...problem, path: 'duration', hint: undefined };
  const type = code === 'credential_not_found' ? 'credentials' : code.includes('agent') ? 'agent' : undefined;
  const cause = fields.find(
    ({ input }) =>
      input.type === type && message.includes(`"${edits.get(input.name) ?? input.default_value ?? ''}"`),
  );
  return cause ? { ...problem, path: `inputs.${cause.input.name}`, line: undefined } : problem;
}
