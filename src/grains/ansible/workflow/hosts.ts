import { didYouMean, listNames } from '../../../blueprint/suggest.ts';
import { createMasker } from '../../../masking/masker.ts';
import { type Problem, Refusal } from '../../../problem.ts';
import type { NamedCredential } from '../../../protocol/credentials.ts';
import type { BoundEnvironment, BoundGrain, BoundJob } from '../../sdk/bound.ts';
import { findSecrets } from '../../sdk/secrets.ts';
import type { AnsibleJob } from '../job.ts';
import { HOST_TYPE, isSame, recordSchema, type Target } from '../targets.ts';
import { type Access, type BoundHosts, type Files, filesOf } from './access.ts';

const SECRET_VARIABLE = /(?:_pass(?:word|phrase)?|_(?:private|access|api|session)_key|_token)$/;

type Login = Extract<NamedCredential, { type: 'ssh' }>;

/** A grain and those of its hosts that the run is for. */
interface Deployed {
  grain: BoundGrain;
  hosts: Target[];
  files?: Files;
}

/**
 * Gives a job the hosts that the bound environment's grains were deployed to, and what it takes to log in to them.
 * The grains' other variables, their vaults and their other credentials stay behind.
 */
export async function addHosts(
  job: AnsibleJob,
  paths: string[],
  bound: BoundEnvironment,
): Promise<BoundJob<AnsibleJob>> {
  const byName = new Map<string, { grain: string; target: Target; access: Access }>();
  const logins: Login[] = [];
  const allFiles: Files = {};
  for (const { grain, hosts, files } of chooseHosts(paths, bound)) {
    // On another agent's network the same address may be another machine, and no agent gets another's logins.
    if (grain.agent !== bound.agent) refuse(otherAgent(grain, bound));
    const own = (await grain.loadCredentials()).filter((credential) => credential.type === 'ssh');
    logins.push(...own);
    Object.assign(allFiles, files);
    for (const target of hosts) {
      const earlier = byName.get(target.name);
      if (earlier && !isSame(earlier.target, target))
        refuse(ambiguous(target.name, earlier.grain, grain.path));
      const access = withUser(target.access ?? refuse(notRecorded(target.name, grain.path)), own);
      const groups = [...new Set([...(earlier?.access.groups ?? []), ...access.groups])];
      byName.set(target.name, { grain: grain.path, target, access: { ...access, groups } });
    }
  }

  const hosts = [...byName].map(([name, { access }]) => ({ name, ...access }));
  const given = { hosts, files: filesOf(hosts, allFiles) };
  return { job: { ...job, hosts: given }, logins, secrets: checkSecrets(given, bound) };
}

/** A run that is bound to one host gets that host alone. */
function chooseHosts(paths: string[], { name, grains, resource }: BoundEnvironment): Deployed[] {
  const all = grains
    .filter(({ kind }) => kind === 'ansible')
    .map((grain) => ({ grain, ...recordSchema.parse(grain.deployment ?? { hosts: [], leftBehind: [] }) }))
    .filter(({ hosts }) => hosts.length > 0);
  const known = all.map(({ grain }) => grain.path);
  const isWithin = (path: string, asked: string): boolean => path === asked || path.startsWith(`${asked}/`);
  const unknown = paths.find((asked) => !known.some((path) => isWithin(path, asked)));
  if (all.length === 0) refuse(noHosts(`The environment "${name}" has no hosts.`, known));
  if (unknown !== undefined)
    refuse(noHosts(`The environment "${name}" has no grain "${unknown}" with hosts.`, known, unknown));
  const chosen = all.filter(
    ({ grain }) => paths.length === 0 || paths.some((asked) => isWithin(grain.path, asked)),
  );

  const owner = grains.find(({ path }) => path === resource?.grain);
  const type = owner?.resources.find((each) => each.name === resource?.name)?.type;
  if (!resource || (type !== undefined && type !== HOST_TYPE)) return chosen;
  const deployed = chosen.find(({ grain }) => grain === owner);
  const host = deployed?.hosts.find((each) => each.name === resource.name);
  if (deployed && host) return [{ ...deployed, hosts: [host] }];
  return refuse(
    noHosts(`"${resource.grain}/${resource.name}" is not among the hosts that the grain asks for.`, known),
  );
}

/** A credential's `username` is a whole run's default, and this run has the credentials of several grains. */
function withUser(access: Access, logins: Login[]): Access {
  const username = logins.find((login) => login.username)?.username;
  const { variables, sshConfig } = access;
  const isSet = sshConfig ?? variables.ansible_user ?? variables.ansible_ssh_user;
  const mayBeSet = /(?:^|\s)-[Fl]|\bUser[= ]/i.test(String(variables.ansible_ssh_common_args ?? ''));
  return isSet || mayBeSet || !username
    ? access
    : { ...access, variables: { ...variables, ansible_user: username } };
}

/** Gives the secrets that the hosts come with. A playbook could pass them on, so not everybody's run gets them. */
function checkSecrets({ hosts, files }: BoundHosts, bound: BoundEnvironment): string[] {
  const masker = createMasker(bound.secrets);
  const passwords = hosts
    .flatMap(({ variables }) => Object.entries(variables))
    .flatMap(([name, value]) => (SECRET_VARIABLE.test(name) ? findSecrets(value, true) : []));
  const keys = Object.values(files).filter((text) => findSecrets(text, false).length > 0);
  const isSecret = passwords.length > 0 || keys.length > 0 || masker.finds([hosts, Object.values(files)]);
  if (!isSecret) return [];
  if (bound.maySeeSecrets) return [...passwords, ...keys, ...bound.secrets];
  throw new Refusal('forbidden', {
    code: 'hosts_need_secrets',
    message: `Logging in to the hosts of "${bound.name}" takes passwords, keys or other sensitive values of that environment, which whoever started or enabled this run may not see.`,
    hint: "Have the environment's owner or a space admin run the workflow, or deploy with an ssh credential.",
  });
}

function refuse(problem: Problem): never {
  throw new Refusal('conflict', problem);
}

function noHosts(message: string, known: string[], asked = ''): Problem {
  const hint =
    known.length > 0
      ? (didYouMean(asked, known) ?? `The grains that have hosts: ${listNames(known)}.`)
      : 'Its hosts are the machines that its Ansible grains are deployed to, apart from localhost.';
  return { code: 'no_environment_hosts', message, hint };
}

function ambiguous(host: string, one: string, other: string): Problem {
  return {
    code: 'ambiguous_host',
    message: `The grains "${one}" and "${other}" each have a host "${host}", at different addresses.`,
    hint: `Name one of the grains, as in "environment-hosts: ${one}".`,
  };
}

function notRecorded(host: string, grain: string): Problem {
  return {
    code: 'host_not_recorded',
    message: `The last deploy of the grain "${grain}" did not record how it logged in to "${host}".`,
    hint: 'Reconcile that grain, and run the workflow again.',
  };
}

function otherAgent({ path, agent = '' }: BoundGrain, bound: BoundEnvironment): Problem {
  return {
    code: 'hosts_of_other_agent',
    message: `The grain "${path}" reached its hosts from the agent "${agent}", and this grain runs on "${bound.agent}".`,
    hint: `Give this grain the agent "${agent}", or name other grains in "environment-hosts".`,
  };
}
