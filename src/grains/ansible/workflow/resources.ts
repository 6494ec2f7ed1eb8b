import { posix } from 'node:path';
import { listNames } from '../../../blueprint/suggest.ts';
import { UNSAFE_KEY } from '../../../blueprint/yaml/tree.ts';
import type { JsonObject } from '../../../json.ts';
import { MASK } from '../../../masking/masker.ts';
import { type Problem, Refusal } from '../../../problem.ts';
import { LEFT_OUT, type Resource } from '../../../protocol/messages.ts';
import type { BoundEnvironment, BoundJob } from '../../sdk/bound.ts';
import type { AnsibleJob } from '../job.ts';

/** What Torque's actions are for, by their names. `$1` is the pattern's group. */
const IMPLIED_TYPES: [RegExp, string[]][] = [
  [/^aws-.+-ec2-tf$/, ['aws_instance']],
  [/^aws-.+-ec2-cfn$/, ['AWS::EC2::Instance']],
  [/^aws-.+-rds-tf$/, ['aws_db_instance']],
  [/^aws-.+-rds-cfn$/, ['AWS::RDS::DBInstance']],
  [/^aws-.+-eks-tf$/, ['aws_eks_cluster']],
  [
    /^azure-.+-vm-tf$/,
    ['azurerm_virtual_machine', 'azurerm_linux_virtual_machine', 'azurerm_windows_virtual_machine'],
  ],
  [/^azure-.+-aks(?:-tf)?$/, ['azurerm_kubernetes_cluster']],
  [/^azure-\w+-flexible-(mysql|postgresql)-server-tf$/, ['azurerm_$1_flexible_server']],
  [/^azure-\w+-(mysql|postgresql|mariadb)-server-tf$/, ['azurerm_$1_server']],
  [/^azure-delete-flexible-mysql-tf$/, ['azurerm_mysql_flexible_database']],
  [/^azure-delete-flexible-postgresql-tf$/, ['azurerm_postgresql_flexible_server_database']],
  [/^azure-delete-(mysql|postgresql|mariadb|mssql)-tf$/, ['azurerm_$1_database']],
  [/^gcp-.+-compute-instance-tf$/, ['google_compute_instance']],
];

/** As extra variables, these would steer how Ansible connects, or replace what playbooks count on. */
const RESERVED =
  /^(?:(?:_*ansible|grainyard|inventory)_.*|hostvars|groups|group_names|vars|omit|lookup|query|q|playbook_dir|role_path)$/;

export function impliedTypes(playbook: string): string[] | undefined {
  const name = posix.basename(playbook).replace(/\.ya?ml(?:\?.*)?$/, '');
  const [pattern, types] = IMPLIED_TYPES.find(([each]) => each.test(name)) ?? [];
  return pattern && types?.map((type) => name.replace(pattern, type));
}

export function unknownType(playbook: string): Problem {
  return {
    code: 'resource_types_needed',
    message: `The name of the playbook "${posix.basename(playbook)}" does not tell which resources it is for.`,
    hint: 'List their types under "workflow.resource-types", such as "aws_instance".',
  };
}

/** Gives a `built-in` grain's job the resources that its playbook is for. */
export function addResources(job: AnsibleJob, bound: BoundEnvironment): BoundJob<AnsibleJob> {
  const all = bound.grains.flatMap(({ path, resources }) =>
    resources.map((each) => ({ ...each, grain: path })),
  );
  const withCalls = (chosen: typeof all): AnsibleJob => ({
    ...job,
    resources: chosen.map(({ grain, name, attributes }) => ({
      grain,
      name,
      variables: variablesOf(attributes),
    })),
  });
  if (bound.resource) {
    const { grain, name } = bound.resource;
    const found = all.find((each) => each.grain === grain && each.name === name);
    if (found) return { job: withCalls([found]) };
    throw new Refusal('conflict', {
      code: 'resource_not_found',
      message: `The grain "${grain}" of the environment "${bound.name}" no longer has the resource "${name}".`,
    });
  }

  const playbook = job.steps[0]?.source.path ?? '';
  const types = bound.resourceTypes.length > 0 ? bound.resourceTypes : impliedTypes(playbook);
  if (!types) throw new Refusal('invalid', unknownType(playbook));
  const matching = all.filter(({ type }) => types.includes(type));
  const noMatch = {
    code: 'no_matching_resource',
    message: `The environment "${bound.name}" has no resource of the type ${types.join(' or ')}, so the playbook did not run.`,
    hint: `The types that it has: ${listNames([...new Set(all.map(({ type }) => type))])}.`,
  };
  return { job: withCalls(matching), warnings: matching.length > 0 ? [] : [noMatch] };
}

/** An attribute whose value was not stored is left undefined, so that no playbook acts on what stands in for it. */
function variablesOf(attributes: Resource['attributes']): JsonObject {
  return Object.fromEntries(
    attributes
      .filter(({ name }) => /^[a-z_]\w*$/i.test(name) && !RESERVED.test(name))
      .filter(({ value }) => !value.includes(MASK) && value !== LEFT_OUT)
      .map(({ name, value }) => [name, { [UNSAFE_KEY]: value }]),
  );
}
