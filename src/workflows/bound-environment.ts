import type { Keyring } from '../access/keyring.ts';
import type { Bindings, Value, Values } from '../blueprint/scope.ts';
import { didYouMean, listNames } from '../blueprint/suggest.ts';
import type { WorkflowEvent } from '../blueprint/workflow.ts';
import type { Queries } from '../db/database.ts';
import type { EnvironmentStatus, WorkflowRun } from '../db/generated/client.ts';
import type { BoundValues, ContractResource } from '../environments/model/bound.ts';
import { unseal } from '../environments/model/sealed.ts';
import { markMemberText, secretsIn } from '../environments/model/values.ts';
import { BEING_CHANGED } from '../environments/status.ts';
import { loadRevision } from '../environments/store/revisions.ts';
import { outputsOf } from '../environments/views/environment.ts';
import { MASK } from '../masking/masker.ts';
import { SHORTEST_MASKED } from '../masking/secret-forms.ts';
import { type Problem, Refusal } from '../problem.ts';
import { readContract } from './contract.ts';

/** What a run is bound to. A resource's `id` is its name in the environment's introspection. */
export interface RunTarget {
  environmentId: string;
  resource?: { grainPath: string; id: string };
}

/** What a run gets beyond what every viewer of the environment sees. */
export type Sight = Pick<WorkflowRun, 'seesSecrets' | 'seesGrainOutputs'>;

export interface Bound {
  status: EnvironmentStatus;
  values: BoundValues;
  /** To be masked in the run. It is not given them. */
  secrets: string[];
}

export const ENVIRONMENT_ENDED: Problem = {
  code: 'environment_ended',
  message: 'The workflow cannot run, because its environment is ending or has ended.',
  hint: 'To run it after each end, give it a trigger for the event "Environment Ended".',
};

const EVENTS_OF_AN_END: WorkflowEvent[] = [
  'Environment Ended',
  'Environment Force Ended',
  'Environment Ending Failed',
  'Approval Request Cancelled',
];

/** The outputs of an ended environment name what is gone, or is someone else's by now. Only these runs expect that. */
export function mayFollowEnd(event: string | null): boolean {
  return EVENTS_OF_AN_END.some((each) => each === event);
}

/** The environment as it is now. Refuses a resource that it does not have, or whose type is not among `resourceTypes`. */
export async function readBound(
  queries: Queries,
  keyring: Keyring,
  target: RunTarget,
  sight: Sight,
  resourceTypes: string[],
): Promise<Bound> {
  const environment = await queries.environment.findUniqueOrThrow({ where: { id: target.environmentId } });
  const { id, status, secrets } = environment;
  const revision = await loadRevision(queries, id, environment.revision);
  const inputs = unseal(keyring, 'inputs', revision.inputs);
  const outputs = outputsOf(keyring, environment);
  const declared = unseal(keyring, 'declarations', revision.declarations).inputs;
  const contract = await readContract(queries, keyring, { environment, declared, inputs, outputs }, sight);
  const isPending = BEING_CHANGED.includes(status);
  const resource = isPending ? undefined : findResource(contract.resources, target, resourceTypes);
  const firsts = target.resource ? [] : contract.resources.toReversed();

  const mark = markMemberText(Object.values(inputs));
  const text = (data: string): Value => mark({ data, supplied: true, sensitive: false });
  const withheld: string[] = [];
  const give = (path: string, values: Values, mayGive: (value: Value) => boolean): Values => {
    const all = Object.entries(values);
    withheld.push(...all.flatMap(([name, value]) => (mayGive(value) ? [] : `${path}.${name}`)));
    const given = all.filter(([, value]) => mayGive(value));
    return Object.fromEntries(given.map(([name, value]) => [name, { ...value, supplied: true }]));
  };
  const attributesOf = (path: string, { attributes }: ContractResource): Values =>
    give(
      path,
      Object.fromEntries(Object.entries(attributes).map(([name, value]) => [name, text(value)])),
      ({ data }) => data !== MASK,
    );
  const bindings: Bindings = {
    ids: {
      environment_id: { data: id, supplied: true, sensitive: false },
      ...(target.resource && {
        resource_id: text(target.resource.id),
        grain_path: text(target.resource.grainPath),
      }),
    },
    // The API shows a sensitive input to nobody, and a sensitive output to those who may reveal it.
    inputs: give('inputs', inputs, ({ sensitive }) => !sensitive),
    outputs: give('outputs', outputs, ({ sensitive }) => !sensitive || sight.seesSecrets),
    attributes: resource ? attributesOf('attributes', resource) : {},
    resourceTypes: Object.fromEntries(
      [...new Map(firsts.map((each) => [each.resource_type, each]))].map(([type, first]) => [
        type,
        attributesOf(`resource_type.${type}.attributes`, first),
      ]),
    ),
    withheld,
    ...(isPending && { isPending }),
  };
  return {
    status,
    values: { bindings, contract },
    secrets: [
      ...secretsIn({ inputs, params: outputs }).filter(({ length }) => length >= SHORTEST_MASKED),
      ...(secrets === null ? [] : unseal(keyring, 'secrets', secrets)),
    ],
  };
}

function findResource(
  resources: ContractResource[],
  { resource }: RunTarget,
  types: string[],
): ContractResource | undefined {
  if (!resource) return undefined;
  const ofGrain = resources.filter(({ grain_path }) => grain_path === resource.grainPath);
  const found = ofGrain.find(({ identifier }) => identifier === resource.id);
  if (!found)
    throw resourceNotFound(
      resource,
      ofGrain.map(({ identifier }) => identifier),
    );
  if (types.includes(found.resource_type)) return found;
  throw new Refusal('invalid', {
    code: 'wrong_resource_type',
    message: `"${resource.id}" has the type "${found.resource_type}", and the workflow is for ${listNames(types)}.`,
    hint: 'Choose another resource, or add the type to "resource-types".',
  });
}

/** `known` are the resources that its grain has. */
export function resourceNotFound(
  { grainPath, id }: Required<RunTarget>['resource'],
  known: string[],
): Refusal {
  return new Refusal('not_found', {
    code: 'resource_not_found',
    message: `The environment has no resource "${id}" in a grain "${grainPath}".`,
    hint: didYouMean(id, known) ?? 'Its /introspection lists each "grain_path" and "resource_name".',
  });
}
