import type { Scope } from '../../blueprint/scope.ts';
import type { JsonObject } from '../../json.ts';
import type { NodeDefinition } from '../model/graph.ts';

/** What a grain's deploy was rendered with. It is stored when the run is queued, and that run may never begin. */
export interface GrainScope extends Scope {
  /** The grain's own inputs, as updates had changed them by then. */
  updatedInputs?: JsonObject;
  /** What is deployed for as long as just that many deploy runs have begun. */
  earlier?: { deploys: number; scope?: GrainScope };
}

/** The scope of the last deploy that began, if any did. */
export function deployedScope(stored: GrainScope | undefined, deploys: number): GrainScope | undefined {
  if (stored?.earlier?.deploys === deploys) return stored.earlier.scope;
  return stored && { ...stored, earlier: undefined };
}

/** For a deploy that began and changed nothing: what was deployed before it still is. */
export function withoutLastDeploy(stored: GrainScope): GrainScope {
  const { earlier } = stored;
  return earlier ? { ...stored, earlier: { ...earlier, deploys: earlier.deploys + 1 } } : stored;
}

/** The grain without the inputs that an update gave it and no deploy has had. */
export function asDeployed<R extends NodeDefinition>(role: R, { updatedInputs = {} }: GrainScope): R {
  return { ...role, amendments: { commits: role.amendments?.commits ?? {}, inputs: updatedInputs } };
}
