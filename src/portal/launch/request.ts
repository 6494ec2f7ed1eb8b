import type { Schemas } from '../../client/index.ts';

export type Input = Schemas['BlueprintInputDefinition'];

/** What the user has changed. A list or dict is JSON text, which the server reads. */
export interface Draft {
  name: string;
  /** Empty for no end. */
  duration: string;
  inputs: ReadonlyMap<string, string>;
}

/** An input that was not touched is left out, so that its default stays the author's. */
export function buildLaunch(blueprint: Schemas['Blueprint'], draft: Draft): Schemas['LaunchInput'] {
  return {
    blueprint_name: blueprint.name,
    repository_name: blueprint.repository_name,
    environment_name: draft.name.trim() || undefined,
    duration: draft.duration || undefined,
    inputs: Object.fromEntries(draft.inputs),
  };
}

export function isRequired({ has_default_value, type }: Input): boolean {
  return !has_default_value && type !== 'agent';
}
