import type { Router } from '../../agents/routing.ts';
import { entriesOfValues } from '../../blueprint/template/render-entries.ts';
import { unseal } from '../model/sealed.ts';
import { type ResolvedValues, secretsIn } from '../model/values.ts';
import { renderDriftCheck, renderPreview } from '../planning/render-dry-run.ts';
import { orRefused, planAsDeployed, type RenderedStep, renderStep } from '../planning/render-step.ts';
import type { LockedEnvironment } from '../store/lock.ts';
import { currentOperation } from '../store/steps.ts';
import type { PlannedStep } from './queue-runs.ts';

type StepRenderer = (grain: PlannedStep['grain']) => RenderedStep;

/** How the operation under way renders its steps. */
export async function chooseRenderer(
  locked: LockedEnvironment,
  resolved: ResolvedValues,
  router: Router,
): Promise<StepRenderer> {
  const { mode, settings } = locked.environment;
  switch (mode) {
    case 'change':
      return (grain) => renderStep(grain, resolved, router);
    case 'preview':
      return (grain) => renderPreview(grain, resolved, router, settings.passesGates);
    case 'drift_check':
      return (grain) => renderDriftCheck(grain, resolved, router);
    case 'action':
      return chooseActionRenderer(locked, resolved, router);
  }
}

async function chooseActionRenderer(
  { tx, keyring, environment }: LockedEnvironment,
  resolved: ResolvedValues,
  router: Router,
): Promise<StepRenderer> {
  const { parameters } = await tx.operation.findUniqueOrThrow({
    where: { id: currentOperation(environment) },
  });
  const { action } = environment.settings;
  if (!action || parameters === null) throw new Error('The operation under way names no action.');
  const byKey = new Map(Object.entries(unseal(keyring, 'parameters', parameters)));

  return (grain) => {
    const given = byKey.get(grain.key) ?? {};
    const secrets = secretsIn({ inputs: given, params: {} });
    const call = { ...action, parameters: entriesOfValues(given) };
    const plan = orRefused(resolved, () => planAsDeployed(grain, call, resolved, router));
    return plan.type === 'run'
      ? { ...plan, spec: { ...plan.spec, secrets: [...plan.spec.secrets, ...secrets] } }
      : plan;
  };
}
