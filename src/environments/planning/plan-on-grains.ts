import { findUnknown } from '../../blueprint/inputs.ts';
import { checkInnerPath } from '../../blueprint/repository-path.ts';
import type { Values } from '../../blueprint/scope.ts';
import { didYouMean, listNames } from '../../blueprint/suggest.ts';
import type { Environment } from '../../db/generated/client.ts';
import { executedKind } from '../../grains/kinds.ts';
import { findSecrets, looksSecret } from '../../grains/sdk/secrets.ts';
import { checkChoices } from '../../inputs/sources/check.ts';
import { createMasker } from '../../masking/masker.ts';
import { type Problem, Refusal } from '../../problem.ts';
import { isPartial } from '../../protocol/api.ts';
import type { DatabaseContext } from '../context.ts';
import { findBlocked, type GrainOutline, type NewStep, shownPath } from '../model/graph.ts';
import {
  type ActionRequest,
  type GrainRef,
  type GrainsRequest,
  type OperationRequest,
  readDrift,
} from '../model/operations.ts';
import { unseal } from '../model/sealed.ts';
import { type CurrentGrain, loadGrains, loadOutline, readerOf } from '../store/grains.ts';
import { checkGiven } from './amend-grain.ts';
import { chooseGrain, withNested } from './choose-grains.ts';
import { checkInputs } from './inputs.ts';
import { actionSteps, changeSteps, isClean } from './steps.ts';

// Reconciles, drift checks and actions: the operations that act on the grains as they are, and make no revision.

export interface GrainsPlan {
  steps: NewStep[];
  /** The paths that the request names. */
  named: string[];
  /** An action's, by the grain's key. */
  parameters?: Record<string, Values>;
}

export async function planOnGrains(
  context: DatabaseContext,
  environment: Environment,
  request: OperationRequest & (GrainsRequest | ActionRequest),
): Promise<GrainsPlan> {
  const outline = await loadOutline(readerOf(context.db.prisma, context.keyring, environment.id));
  const chosen = request.grains.map((ref: GrainRef) => chooseGrain(environment.id, outline, ref));
  const within = chosen.length > 0 ? withNested(outline, chosen) : undefined;
  const named = chosen.map(({ path }) => shownPath(path));
  if (request.kind === 'reconcile')
    return { named, steps: reconcileSteps(outline, chosen, within, isPartial(request.options)) };

  // A backup or a restart is also of use after a deploy that failed. There is then nothing to compare with.
  const isReady = (grain: GrainOutline): boolean =>
    grain.hasEffects &&
    (request.kind === 'action' || (grain.isListed && grain.wasDeployed && !grain.unwanted));
  const unready = chosen.find((grain) => grain.kind !== 'blueprint' && !isReady(grain));
  if (unready) throw notDeployed(unready.path);
  if (request.kind === 'action')
    return { named, ...(await planAction(context, environment, request, outline, within)) };
  const steps = (within ?? outline).filter(isReady);
  return {
    named,
    steps: steps.map(({ key }) => ({ key, action: 'drift_check', waitingFor: 0, releases: [] })),
  };
}

/** The named grains again. With none named, those that have failed, drifted or been left behind by an update. */
function reconcileSteps(
  outline: GrainOutline[],
  chosen: GrainOutline[],
  within: GrainOutline[] | undefined,
  isLimited: boolean,
): NewStep[] {
  const hasDrifted = ({ drift }: GrainOutline): boolean => (readDrift(drift)?.findings.length ?? 0) > 0;
  const grains =
    within ?? outline.filter((grain) => !isClean(grain) || grain.isOutOfDate || hasDrifted(grain));
  const keys = new Set(grains.map(({ key }) => key));
  const stillBlocked = findBlocked(
    outline.map((row) => (keys.has(row.key) ? { ...row, status: 'pending' } : row)),
  );
  const blocked = chosen.find(({ key }) => stillBlocked.has(key));
  if (blocked) {
    throw new Refusal('conflict', {
      code: 'grain_blocked',
      message: `The grain "${shownPath(blocked.path)}" depends on one that failed.`,
      hint: 'Name that one too, or name none to retry all that failed.',
    });
  }
  const keysOf = (some: GrainOutline[]): string[] => some.map(({ key }) => key);
  return changeSteps(outline, {
    deploys: [...keys],
    // One that only waited behind a failure runs if it renders differently.
    forced: keysOf(grains.filter((grain) => within ?? (grain.status !== 'pending' || hasDrifted(grain)))),
    removals: isLimited ? [] : keysOf(grains.filter(({ isListed }) => !isListed)),
  });
}

async function planAction(
  { db: { prisma }, keyring }: DatabaseContext,
  { id, spaceId, secrets }: Environment,
  { target, inputs, hasExactInputs, isFromMember }: OperationRequest & ActionRequest,
  outline: GrainOutline[],
  within: GrainOutline[] | undefined,
): Promise<Omit<GrainsPlan, 'named'>> {
  const candidates = await loadGrains(
    readerOf(prisma, keyring, id),
    (within ?? outline).filter(({ kind }) => kind !== 'blueprint').map(({ key }) => key),
  );
  if (target.name === undefined) {
    const { key } = choosePlaybookGrain(candidates, target.playbook, checkGiven(inputs));
    const masker = createMasker(secrets === null ? [] : unseal(keyring, 'secrets', secrets));
    // Nothing declares these, so whatever looks like a secret counts as one.
    const values = Object.entries(inputs).map(([name, data]) => {
      const sensitive = masker.finds(data) || findSecrets(data, looksSecret(name)).length > 0;
      return [name, { data, supplied: true, sensitive }] as const;
    });
    return { steps: actionSteps(outline, [key]), parameters: { [key]: Object.fromEntries(values) } };
  }

  const declaring = candidates.flatMap((grain) => {
    const action = grain.deployed.definition.actions?.find(({ name }) => name === target.name);
    return action ? [{ ...grain, declared: action.parameters }] : [];
  });
  const [first] = declaring;
  if (!first) throw unknownAction(target.name, candidates);
  const deployed = declaring.filter(({ scope }) => scope);
  if (deployed.length === 0) throw notDeployed(first.path);
  const unknown = findUnknown(
    deployed.flatMap(({ declared }) => declared),
    Object.keys(inputs),
    'action',
  );
  if (unknown.length > 0) throw new Refusal('invalid', unknown);

  const parameters: [string, Values][] = [];
  for (const { key, declared } of deployed) {
    const own = Object.entries(inputs).filter(([given]) => declared.some(({ name }) => name === given));
    const options = { isFromMember: () => isFromMember, isExact: () => hasExactInputs };
    const values = await checkInputs(prisma, keyring, spaceId, declared, Object.fromEntries(own), options);
    const problems = await checkChoices({ queries: prisma, keyring, spaceId, values }, declared);
    if (problems.length > 0) throw new Refusal('invalid', problems);
    parameters.push([key, values]);
  }
  const keys = deployed.map(({ key }) => key);
  return { steps: actionSteps(outline, keys), parameters: Object.fromEntries(parameters) };
}

function choosePlaybookGrain(
  [grain, other]: CurrentGrain[],
  playbook: string,
  ofInputs?: Problem,
): CurrentGrain {
  const problem = ofInputs ?? checkInnerPath(playbook, playbook);
  if (problem) throw new Refusal('invalid', problem);
  if (grain && !other && executedKind(grain.deployed.definition.kind).actions?.takesPlaybook) return grain;
  throw new Refusal('invalid', {
    code: 'playbook_not_supported',
    path: 'grains',
    message: 'A playbook needs exactly one grain, of a kind that runs playbooks.',
    hint: 'Name that grain, and no other, in "grains".',
  });
}

function unknownAction(name: string, grains: CurrentGrain[]): Refusal {
  const names = [
    ...new Set(grains.flatMap(({ deployed }) => deployed.definition.actions ?? []).map((each) => each.name)),
  ];
  return new Refusal('invalid', {
    code: 'action_not_found',
    path: 'action',
    message: `No grain that was asked for declares an action "${name}".`,
    hint:
      didYouMean(name, names) ??
      `Their actions: ${listNames(names)}. A grain declares them under "spec.actions".`,
  });
}

function notDeployed(path: string): Refusal {
  return new Refusal('conflict', {
    code: 'grain_not_deployed',
    message: `The grain "${path}" is not deployed.`,
    hint: 'Read the environment for the reason. If its deploy failed, reconcile the environment.',
  });
}
