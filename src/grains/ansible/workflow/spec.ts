import type { Remark } from '../../../blueprint/kind-syntax.ts';
import type { Renderer } from '../../../blueprint/renderer.ts';
import { isTemplate } from '../../../blueprint/template/compile.ts';
import type { WorkflowDefinition } from '../../../blueprint/workflow.ts';
import { type Problem, Refusal } from '../../../problem.ts';
import type { AnsibleJob } from '../job.ts';
import type { AnsibleSpec } from '../spec.ts';
import { impliedTypes, unknownType } from './resources.ts';

/** Checks `built-in` and `environment-hosts` against the blueprint's `workflow`. */
export function reviewWorkflowKeys(spec: AnsibleSpec, workflow?: WorkflowDefinition): Remark[] {
  const error = (key: string, problem: Problem): Remark[] => [
    { severity: 'error', problem, path: [key], excerpt: '' },
  ];
  const key = (['built-in', 'environment-hosts'] as const).find((each) => spec[each]);
  if (!key) return [];
  if (!workflow || workflow.scope === 'space') {
    return error(key, {
      code: 'not_a_bound_workflow',
      message: `"${key}" works only in a workflow that is bound to an environment.`,
      hint: 'Give the blueprint a "workflow" with the scope "env" or "env_resource", or remove the key.',
    });
  }
  if (key !== 'built-in') return [];
  const clash = (['environment-hosts', 'inventory-file'] as const).find((each) => spec[each]);
  if (clash) {
    return error(clash, {
      code: 'invalid_value',
      message: `A "built-in" grain runs on localhost, so it cannot have "${clash}".`,
      hint: 'Remove one of the two.',
    });
  }
  const { path } = spec.source;
  const hasTypes = workflow.scope === 'env_resource' || workflow.resourceTypes.length > 0;
  return hasTypes || isTemplate(path) || impliedTypes(path) ? [] : error(key, unknownType(path));
}

export function wantsOf(spec: AnsibleSpec, render: Renderer): AnsibleJob['wants'] {
  const { 'built-in': isBuiltIn, 'environment-hosts': hosts = false } = spec;
  if (isBuiltIn) return 'resources';
  if (typeof hosts === 'boolean') return hosts ? { hostsOf: [] } : undefined;
  const hostsOf = [hosts].flat().map((path) => render.text(path).trim());
  if (!hostsOf.includes('')) return { hostsOf };
  throw new Refusal('invalid', {
    code: 'invalid_value',
    message: 'A name in "environment-hosts" is empty.',
    hint: 'Name a grain of the environment. For the hosts of all its grains, write "environment-hosts: true".',
  });
}
