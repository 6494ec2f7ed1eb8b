import type { Caller } from '../../access/people/caller.ts';
import { may } from '../../access/people/permissions.ts';
import { findStored } from '../../catalog/blueprints.ts';
import type { Catalog, SpaceRef } from '../../catalog/catalog.ts';
import { loadPolicy } from '../../catalog/policies.ts';
import { parseSummary } from '../../catalog/summary.ts';
import { evaluatePolicies, listBinding, type Verdict } from '../../policies/evaluate.ts';
import { actorOf } from '../model/events.ts';
import { describeSubject, type PolicySubject } from './policy-input.ts';
import { scheduledEnd } from './schedule.ts';

/** What the policies in `torque.consumption` say before a launch's form is filled in. The launch asks them again. */
export async function checkConsumption(
  catalog: Catalog,
  space: SpaceRef,
  caller: Caller,
  ref?: { name: string; repository?: string },
): Promise<Verdict> {
  const { prisma } = catalog.db;
  const policies = await listBinding(prisma, space.id, 'torque.consumption');
  if (policies.length === 0) return { refusals: [], manual: [] };
  const publishedOnly = !may(caller, 'developer', { spaceId: space.id });
  const subject: PolicySubject = {
    ...{ action: 'Launch', ownerEmail: caller.email, initiatorEmail: caller.email },
    ...(ref && (await describeItem(catalog, space, { ...ref, publishedOnly }))),
  };
  return evaluatePolicies(policies, await describeSubject(prisma, space, subject, actorOf(caller)));
}

async function describeItem(
  catalog: Catalog,
  space: SpaceRef,
  ref: Parameters<typeof findStored>[2],
): Promise<Partial<PolicySubject>> {
  const { name, repository, summary, workflowScope } = await findStored(catalog, space, ref);
  const grains = parseSummary(summary).outline.grains.map(({ name, kind }) => ({ kind, name, path: name }));
  const blueprint = { name, grains, repository: repository.name };
  const now = new Date();
  const end = scheduledEnd({}, await loadPolicy(catalog.db.prisma, space.id, blueprint), now);
  return { blueprint, durationMs: end && end.getTime() - now.getTime(), ...(workflowScope && { run: {} }) };
}
