import type { Keyring } from '../../access/keyring.ts';
import type { SpaceRef } from '../../catalog/catalog.ts';
import type { Queries } from '../../db/database.ts';
import type { Environment } from '../../db/generated/client.ts';
import { listBinding, type Verdict } from '../../policies/evaluate.ts';
import type { Judge } from '../../policies/verdicts.ts';
import type { Problem } from '../../problem.ts';
import type { Extension } from '../model/operations.ts';
import { unseal } from '../model/sealed.ts';
import { type NewApproval, WHOLE_UPDATE } from '../store/approvals.ts';
import { loadAttachments } from '../store/attachments.ts';
import { lockCounters } from '../store/counters.ts';
import { loadNodes, loadRevision, type NewRevision } from '../store/revisions.ts';
import type { Label, LaunchPlan, LaunchRequest } from './plan-launch.ts';
import {
  type Asker,
  describeSubject,
  describeValues,
  listGrains,
  type PolicySubject,
} from './policy-input.ts';

// Each function here puts one request to the space's Rego policies, and gives the approvals that it must wait for.

export interface Asking {
  queries: Queries;
  keyring: Keyring;
  space: SpaceRef;
  asker: Asker;
  judge: Judge;
}

/** In a transaction, other launches that policies judge wait for its end, so that each one counts all before it. */
export async function askAboutLaunch(
  { queries, space, asker: actor, judge }: Asking,
  request: LaunchRequest,
  plan: LaunchPlan,
): Promise<NewApproval[]> {
  const policies = await listBinding(queries, space.id, 'torque.consumption', 'torque.environment');
  if (policies.length === 0) return [];
  await lockCounters(queries);
  const { identity, run } = plan;
  const asker = { ...actor, name: request.actor };
  const limits = [
    ...(plan.scheduledEndAt && !request.isProtected
      ? [plan.scheduledEndAt.getTime() - plan.startedAt.getTime()]
      : []),
    ...(run ? [run.timeoutMinutes * 60_000] : []),
  ];
  const subject: PolicySubject = {
    ...{
      action: 'Launch',
      name: identity.name,
      ownerEmail: identity.ownerEmail,
      initiatorEmail: request.actor,
      run,
    },
    blueprint: { name: identity.blueprintName, repository: plan.home?.store, grains: listGrains(plan.nodes) },
    durationMs: limits.length > 0 ? Math.min(...limits) : undefined,
    isProtected: request.isProtected,
    isFromFile: plan.blueprint.environment !== undefined,
  };
  const described = await describeSubject(queries, space, subject, asker);
  const values = await describeValues(queries, space, {
    ...{
      declared: plan.blueprint.inputs,
      inputs: plan.resolved.inputs,
      labels: run ? undefined : plan.labels,
    },
    settingsOf: (key) => plan.attachments.get(key),
  });
  const inputs = { 'torque.consumption': described, 'torque.environment': { ...described, ...values } };
  const manual = judge(
    Object.entries(inputs).map(([name, input]) => ({
      input,
      policies: policies.filter(({ packageName }) => packageName === name),
    })),
  );
  return approvalsFor(manual, asker, `${run ? 'run' : 'launch'} ${identity.blueprintName}`);
}

export function askAboutUpdate(asking: Asking, id: string, revision: NewRevision): Promise<NewApproval[]> {
  return askAboutLive(asking, { id, next: revision, wish: 'update the environment' }, (environment) => ({
    action: 'Update',
    durationMs: environment.isProtected ? undefined : durationOf(environment),
  }));
}

/** Removing the end and protecting the environment both make it last for good, so they come without a duration. */
export async function askAboutExtension(
  asking: Asking,
  id: string,
  extension: Extension,
): Promise<NewApproval[]> {
  const endAt = 'endAt' in extension ? extension.endAt : null;
  const forGood = 'isProtected' in extension ? 'protect the environment' : "remove the environment's end";
  const wish = endAt === null ? forGood : `put off the environment's end until ${endAt}`;
  const approvals = await askAboutLive(asking, { id, wish }, (environment) => ({
    action: 'Extend',
    ...('isProtected' in extension && extension),
    ...(endAt !== null && {
      durationMs: durationOf(environment),
      extensionMs: Date.parse(endAt) - Number(environment.scheduledEndAt),
    }),
  }));
  return approvals.map((approval) => ({ ...approval, extension: JSON.stringify(extension) }));
}

/** For the reply to a request that has not been carried out yet. */
export function warnOfApproval({ name, message }: { name: string; message?: string | null }): Problem {
  return {
    code: 'approval_required',
    message: `The policy "${name}" requires an approval first. ${message ?? ''}`,
  };
}

type Definition = Pick<NewRevision, 'nodes' | 'declarations' | 'inputs'>;

async function askAboutLive(
  asking: Asking,
  { id, next, wish }: { id: string; next?: Definition; wish: string },
  describeRequest: (environment: Environment) => Pick<PolicySubject, 'action'> & Partial<PolicySubject>,
): Promise<NewApproval[]> {
  const { queries, keyring, space, judge } = asking;
  const policies = await listBinding(queries, space.id, 'torque.environment');
  if (policies.length === 0) return [];
  const environment = await queries.environment.findUniqueOrThrow({
    where: { id },
    include: { file: { select: { registrar: { select: { email: true } } } } },
  });
  // A file asks in the name of its registrar.
  const registrar = asking.asker.trigger === 'file' && environment.file?.registrar;
  const asker = registrar ? { ...asking.asker, name: registrar.email } : asking.asker;
  const { name, ownerEmail, initiatorEmail, isProtected, blueprintName, repositoryName } = environment;
  const { nodes, declarations, inputs } = next ?? (await loadDefinition(asking, environment));
  const subject: PolicySubject = {
    ...{ id, name, ownerEmail, initiatorEmail, isProtected, isFromFile: environment.file !== null },
    blueprint: { name: blueprintName, repository: repositoryName ?? undefined, grains: listGrains(nodes) },
    ...describeRequest(environment),
  };
  const attachments = await loadAttachments(queries, keyring, [id]);
  const values = await describeValues(queries, space, {
    ...{ inputs, declared: declarations.inputs, labels: environment.labels as Label[] },
    settingsOf: (key) => attachments(id, key),
  });
  const input = { ...(await describeSubject(queries, space, subject, asker)), ...values };
  return approvalsFor(judge([{ policies, input }]), asker, wish);
}

async function loadDefinition(
  { queries, keyring }: Asking,
  { id, revision }: Environment,
): Promise<Definition> {
  const { declarations, inputs } = await loadRevision(queries, id, revision);
  return {
    nodes: await loadNodes(queries, keyring, id, revision),
    declarations: unseal(keyring, 'declarations', declarations),
    inputs: unseal(keyring, 'inputs', inputs),
  };
}

function durationOf({ startedAt, scheduledEndAt }: Environment): number | undefined {
  return scheduledEndAt ? scheduledEndAt.getTime() - startedAt.getTime() : undefined;
}

function approvalsFor(manual: Verdict['manual'], { name: askedBy }: Asker, wish: string): NewApproval[] {
  return manual.map(({ policy, reason }) => ({
    ...{ askedBy, grainKey: WHOLE_UPDATE, grainPath: WHOLE_UPDATE },
    ...{ name: policy.name, users: policy.approverUsers, groups: policy.approverGroups },
    ...(policy.forbidsSelfApproval && { forbidsSelfApproval: true }),
    message: `${askedBy} asks to ${wish}${reason === undefined ? '.' : `: ${reason}`}`,
  }));
}
