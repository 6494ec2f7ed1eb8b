import { findAskerRights } from '../access/people/caller.ts';
import { parseJsonText } from '../blueprint/text-checks.ts';
import type { Queries } from '../db/database.ts';
import type { DatabaseContext } from '../environments/context.ts';
import type { OperationSettings } from '../environments/model/operations.ts';
import { unseal } from '../environments/model/sealed.ts';
import { executedKind } from '../grains/kinds.ts';
import type { GrainKind } from '../grains/sdk/kind.ts';
import { stringifyJson } from '../json-text.ts';
import { isJsonObject, type JsonObject } from '../json.ts';
import { createMasker, type Masker } from '../masking/masker.ts';
import { maskProblem } from '../masking/problems.ts';
import { evaluatePolicies, listBinding } from '../policies/evaluate.ts';
import type { PolicyVerdict, RunSpec } from '../protocol/api.ts';
import type { HeldRun } from './store/leases.ts';

/** Which policies may refuse a run. None refuses a teardown, or the preview of one. */
export function policiesOf({ phase }: Pick<HeldRun, 'phase'>, spec: RunSpec): GrainKind['policies'] {
  return (spec.dryRun?.of ?? phase) === 'destroy' ? undefined : executedKind(spec.kind).policies;
}

/** Puts a run's document to the policies that bind its space now. It takes no lock, and stores nothing. */
export async function checkPolicies(
  { db: { prisma }, keyring }: DatabaseContext,
  run: HeldRun,
  spec: RunSpec,
  document: string,
): Promise<PolicyVerdict> {
  const declared = policiesOf(run, spec);
  if (!declared) return { manual: [] };
  const policies = await listBinding(prisma, run.spaceId, declared.package);
  const input = declared.addsRunFacts ? withFacts(document, await loadFacts(prisma, run)) : document;

  // A plan is large, so it is parsed here only if there is a reason to mask.
  let masker: Masker | undefined;
  const getMasker = (): Masker =>
    (masker ??= createMasker([
      ...spec.secrets,
      ...(run.secrets === null ? [] : unseal(keyring, 'secrets', run.secrets)),
      ...(declared.secretsIn?.(parseJsonText(document) ?? null) ?? []),
    ]));
  const { refusals, manual } = await evaluatePolicies(policies, input, (text) => getMasker().text(text));
  const [first] = refusals;
  const message = refusals.map((refusal) => refusal.message).join('\n');
  if (first) return { refusal: maskProblem(getMasker(), { ...first, message }), manual: [] };

  const approved = manual.length > 0 ? await listApproved(prisma, run, spec) : [];
  const answers = manual.map(({ policy, reason }) => ({ policy: policy.name, reason }));
  return { manual: answers.filter(({ policy }) => !approved.includes(policy)) };
}

/** The policies that have had their approval of the plan that the run applies. */
async function listApproved(
  queries: Queries,
  { environmentId }: HeldRun,
  { planRunId }: RunSpec,
): Promise<string[]> {
  if (planRunId === undefined) return [];
  const approvals = await queries.approval.findMany({
    where: { environmentId, runId: planRunId, status: 'approved', askedBy: { not: null } },
    select: { name: true },
  });
  return approvals.map(({ name }) => name);
}

/** The facts come last, so that an agent cannot supply its own. */
function withFacts(document: string, facts: JsonObject): string {
  const given = parseJsonText(document);
  return stringifyJson({ ...(isJsonObject(given) && given), ...facts });
}

async function loadFacts(queries: Queries, { id, grainPath, phase }: HeldRun): Promise<JsonObject> {
  const { environment, operationId } = await queries.run.findUniqueOrThrow({
    where: { id },
    select: { operationId: true, environment: { include: { space: true, workflowRun: true } } },
  });
  const { actor, kind, trigger } = await queries.operation.findUniqueOrThrow({
    where: { id: operationId },
    select: { actor: true, kind: true, trigger: true },
  });
  const { groups } = await findAskerRights(queries, environment.spaceId, { name: actor, trigger });
  const boundId = environment.workflowRun?.boundEnvironmentId;
  const bound = boundId ? await queries.environment.findUnique({ where: { id: boundId } }) : null;
  const { action } = JSON.parse(environment.settings) as OperationSettings;
  const describe = (of: NonNullable<typeof bound>): JsonObject => ({
    ...{ id: of.id, name: of.name },
    ...{ blueprint_name: of.blueprintName, owner_email: of.ownerEmail },
  });
  return {
    space_name: environment.space.name,
    environment: describe(environment),
    bound_environment: bound && describe(bound),
    grain: grainPath,
    operation: environment.isWorkflow ? 'workflow' : kind,
    action: action?.name ?? action?.playbook ?? null,
    is_dry_run: phase === 'preview' || phase === 'drift_check',
    user_email: actor,
    groups,
  };
}
