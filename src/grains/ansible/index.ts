import { readLauncher } from '../installs/launcher.ts';
import type { GrainKind } from '../sdk/kind.ts';
import { outputsByHook } from '../sdk/script-spec.ts';
import type { Tool } from '../sdk/tool.ts';
import { discover } from './discovery/discover.ts';
import { execute } from './execute.ts';
import type { AnsibleJob } from './job.ts';
import { prepare, prepareAction } from './prepare.ts';
import { type AnsibleSpec, sourcesOf, sourcesOfSteps, specSchema, stepsOfActions } from './spec.ts';
import { inferTargets } from './targets.ts';
import { addHosts } from './workflow/hosts.ts';
import { addResources } from './workflow/resources.ts';
import { reviewWorkflowKeys } from './workflow/spec.ts';

const PRINT_VERSION = 'from ansible.release import __version__; print(__version__)';

const ansiblePlaybook: Tool = {
  program: 'ansible-playbook',
  async askVersion(file, ask, path) {
    // `--version` loads most of Ansible, so its Python is asked first.
    const launcher = readLauncher(path);
    const version = launcher ? await ask(launcher.python, ['-c', PRINT_VERSION]) : '';
    return version || ask(file, ['--version']);
  },
};

export const ansible: GrainKind<AnsibleSpec, AnsibleJob> = {
  schema: specSchema,
  yaml11Keys: ['inputs', 'inventory-file', 'built-in', 'environment-hosts'],
  laterPaths: [['on-destroy'], ['actions']],
  scriptOutputs: ({ scripts }) => outputsByHook(scripts),
  review: reviewWorkflowKeys,
  sources: sourcesOf,
  prepare,
  execute,
  tools: [[ansiblePlaybook]],
  setsPath: ({ steps }) => steps.every(({ env }) => 'PATH' in env),
  actions: {
    sources: (spec, name) => sourcesOfSteps([...stepsOfActions(spec, name), spec]),
    prepare: prepareAction,
    takesPlaybook: true,
  },
  discover,
  inferDeployment: inferTargets,
  policies: { package: 'grainyard.ansible_hosts', addsRunFacts: true },
  binding: {
    isNeeded: ({ wants }) => wants !== undefined,
    complete: (job, bound) =>
      typeof job.wants === 'object' ? addHosts(job, job.wants.hostsOf, bound) : addResources(job, bound),
  },
};
