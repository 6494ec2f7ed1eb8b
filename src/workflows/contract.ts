import type { Keyring } from '../access/keyring.ts';
import type { InputDefinition } from '../blueprint/model.ts';
import type { Values } from '../blueprint/scope.ts';
import { parseJsonText } from '../blueprint/text-checks.ts';
import type { Queries } from '../db/database.ts';
import type { Environment, Grain } from '../db/generated/client.ts';
import type { Contract, ContractResource } from '../environments/model/bound.ts';
import { unseal } from '../environments/model/sealed.ts';
import { CURRENT_GRAINS } from '../environments/store/grains.ts';
import { shown } from '../environments/views/environment.ts';
import { asText, stringifyJson } from '../json-text.ts';
import { isCollection } from '../json.ts';
import { MASK } from '../masking/masker.ts';
import type { Resource } from '../protocol/messages.ts';

/** The entry among the grains that has the environment's own outputs. */
const ROOT = 'root_blueprint';

interface Described {
  environment: Environment;
  declared: InputDefinition[];
  inputs: Values;
  outputs: Values;
}

/** Every grain of a run gets the contract without asking, so it holds no secret, whoever the run is for. */
export async function readContract(
  queries: Queries,
  keyring: Keyring,
  { environment, declared, inputs, outputs }: Described,
  { seesGrainOutputs }: { seesGrainOutputs: boolean },
): Promise<Contract> {
  const { id, name, ownerEmail, startedAt } = environment;
  // A path that ends in a slash is the entry of a nested blueprint, which users never see.
  const grains = await queries.$queryRaw<Pick<Grain, 'path' | 'kind' | 'result' | 'resources'>[]>`
    SELECT path, kind, result, CASE WHEN status <> 'destroyed' THEN resources END AS resources
    FROM ${CURRENT_GRAINS} g WHERE environment_id = ${id} AND path NOT LIKE '%/' ORDER BY rank, position`;
  const latest = await queries.operation.findFirst({
    where: { environmentId: id, trigger: { not: 'schedule' } },
    orderBy: { serial: 'desc' },
    select: { requestedAt: true },
  });
  const entries = grains.map(({ path, kind, result }) => {
    const own = result === null ? {} : unseal(keyring, 'result', result).outputs;
    return [path, { kind, path, outputs: showAll(own, seesGrainOutputs) }] as const;
  });
  return {
    id,
    name,
    owner_email: ownerEmail,
    last_used: (latest?.requestedAt ?? startedAt).toISOString(),
    inputs: Object.entries(inputs).map(([input, value]) => {
      const { type = 'string', description = '' } = declared.find((each) => each.name === input) ?? {};
      return {
        name: input,
        type,
        value: asText(shown(value).value),
        sensitive: value.sensitive,
        description,
      };
    }),
    grains: {
      ...Object.fromEntries(entries),
      [ROOT]: { kind: 'blueprint', path: ROOT, outputs: showAll(outputs, true) },
    },
    resources: grains.flatMap(({ path, resources }) =>
      resources === null
        ? []
        : unseal(keyring, 'resources', resources).map((each) => describeResource(path, each)),
    ),
  };
}

function showAll(values: Values, isVisible: boolean): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [name, isVisible ? asText(shown(value).value) : MASK]),
  );
}

function describeResource(grainPath: string, { name, type, attributes }: Resource): ContractResource {
  const typeAt = `.${name}`.indexOf(`.${type}.`);
  return {
    grain_path: grainPath,
    resource_name: typeAt === -1 ? name : name.slice(typeAt + type.length + 1),
    resource_type: type,
    identifier: name,
    attributes: Object.fromEntries(attributes.map((each) => [each.name, spellAsTorque(each.value)])),
  };
}

/** Scripts compare with `True` and `False`. Text that only looks like JSON, such as a policy's, stays as it is. */
function spellAsTorque(value: string): string {
  if (value === 'true') return 'True';
  if (value === 'false') return 'False';
  const data = /^[[{]/.test(value) ? parseJsonText(value) : undefined;
  return isCollection(data) && asText(data) === value ? stringifyJson(data, 2) : value;
}
