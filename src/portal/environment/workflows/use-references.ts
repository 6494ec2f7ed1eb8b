import type { Schemas } from '../../../client/index.ts';
import type { Declared } from '../../inputs/references.ts';
import { useInputForm } from '../../launch/queries.ts';

/** The `env_references` that the workflow declares. */
export function useReferences({ blueprint_name, blueprint_store }: Schemas['AttachedWorkflow']): Declared[] {
  return useInputForm({ blueprint_name, repository_name: blueprint_store }).data?.env_references ?? [];
}
