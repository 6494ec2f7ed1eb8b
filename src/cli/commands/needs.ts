/** A program that `doctor` looks for. */
export interface Need {
  program: string;
  purpose: string;
  hint: string;
  optional?: boolean;
  oldest?: string;
  /** Makes it print its version, if `--version` does not. */
  flag?: string;
}

const isMac = process.platform === 'darwin';

export const NEEDS: Need[] = [
  { program: 'git', purpose: 'reading blueprints', oldest: '2.28', hint: install('git') },
  { program: 'python3', purpose: 'every run', hint: install('python3') },
  ...(isMac
    ? []
    : [{ program: 'flock', purpose: 'locking the data directory and caches', hint: install('util-linux') }]),
  { program: 'bash', purpose: 'shell grains and scripts', hint: install('bash') },
  {
    program: 'ansible-playbook',
    purpose: 'Ansible grains',
    oldest: '2.14',
    hint: 'Install it: pipx install ansible-core',
  },
  {
    program: 'ssh',
    purpose: 'remote hosts',
    optional: true,
    flag: '-V',
    hint: install(isMac ? 'openssh' : 'openssh-client'),
  },
  {
    program: 'sshpass',
    purpose: 'SSH logins by password',
    optional: true,
    flag: '-V',
    hint: install('sshpass'),
  },
  {
    program: 'terraform',
    purpose: 'Terraform grains',
    optional: true,
    hint: 'Get it from https://developer.hashicorp.com/terraform/install',
  },
  {
    program: 'tofu',
    purpose: 'OpenTofu grains',
    optional: true,
    hint: 'Get it from https://opentofu.org/docs/intro/install/',
  },
  {
    program: 'terragrunt',
    purpose: 'Terragrunt grains',
    optional: true,
    oldest: '1.0',
    hint: 'Get it from https://docs.terragrunt.com/getting-started/install/',
  },
  {
    program: 'kubectl',
    purpose: 'Kubernetes and Helm grains',
    optional: true,
    flag: 'version --client',
    hint: 'Get it from https://kubernetes.io/docs/tasks/tools/',
  },
  {
    program: 'helm',
    purpose: 'Helm grains',
    optional: true,
    oldest: '3.13',
    flag: 'version',
    hint: 'Get it from https://helm.sh/docs/intro/install/',
  },
  {
    program: 'opa',
    purpose: 'Rego policies, on a server',
    optional: true,
    oldest: '1.0',
    flag: 'version',
    hint: 'Get it from https://www.openpolicyagent.org/docs/#running-opa',
  },
];

function install(name: string): string {
  return `Install it: ${isMac ? 'brew' : 'sudo apt'} install ${name}`;
}
