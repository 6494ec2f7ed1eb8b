import { loadParameters } from '../access/parameters.ts';
import type { Bindings, GrainResult, Value, Values } from '../blueprint/scope.ts';
import type { Grain } from '../db/generated/client.ts';
import { type GrainScope } from '../environments/model/graph.ts';
import { type MaskedInputs, reseal, type StoredScope } from '../environments/model/sealed.ts';
import type { Label } from '../environments/planning/plan-launch.ts';
import { secretsAmong } from '../environments/planning/prepare.ts';
import { hasEnded } from '../environments/status.ts';
import { bindParameters } from '../environments/store/bindings.ts';
import { type LockedEnvironment, rememberSecrets, saveEnvironment } from '../environments/store/lock.ts';
import { hideOrigin, loadPins } from '../environments/store/revisions.ts';
import { createMasker, MASK, type Masker } from '../masking/masker.ts';
import { maskStoredProblems } from '../masking/problems.ts';

/** Makes sensitive every value of the environment that holds one of the secrets, or is the parameter of that key. */
export async function markValues(locked: LockedEnvironment, secrets: string[], key?: string): Promise<void> {
  const { tx, keyring, space } = locked;
  const { id, status } = locked.environment;
  const masker = createMasker(secrets);
  const where = { environmentId: id };
  const markOutputs = (outputs: string | null): string | null =>
    outputs && reseal(keyring, 'outputs', outputs, (was) => markAll(masker, was));
  const markGrain = (grain: GrainColumns): Promise<GrainColumns> =>
    markColumns(locked, masker, grain, { key, secrets });

  for (const grain of await tx.grain.findMany({ where }))
    await tx.grain.updateMany({
      where: { ...where, key: grain.key },
      data: {
        ...(await markGrain(grain)),
        drift: grain.drift && JSON.stringify(maskTexts(masker, JSON.parse(grain.drift))),
        resources:
          grain.resources && reseal(keyring, 'resources', grain.resources, (was) => maskTexts(masker, was)),
      },
    });
  for (const { id: operationId, errors, parameters, steps } of await tx.operation.findMany({
    where,
    include: { steps: true },
  })) {
    await tx.operation.updateMany({
      where: { id: operationId },
      data: {
        errors: maskStoredProblems(masker, errors),
        parameters:
          parameters &&
          reseal(keyring, 'parameters', parameters, (was) => mapValues(was, (each) => markAll(masker, each))),
      },
    });
    for (const step of steps) {
      const { scope: renderedScope } = await markGrain({ ...NO_COLUMNS, scope: step.renderedScope });
      await tx.operationStep.updateMany({
        where: { operationId, grainKey: step.grainKey },
        data: {
          ...{ ...(await markGrain(step)), renderedScope },
          findings:
            step.findings &&
            reseal(keyring, 'findings', step.findings, ({ outputs, ...texts }) => ({
              ...maskTexts(masker, texts),
              outputs: outputs && markAll(masker, outputs),
            })),
        },
      });
    }
  }
  for (const { number, inputs, references } of await tx.revision.findMany({ where })) {
    const data = {
      inputs: reseal(keyring, 'inputs', inputs, (was) => markAll(masker, was)),
      references:
        references &&
        reseal(keyring, 'references', references, (was) =>
          mapValues(was, (each) => ({ ...each, outputs: markAll(masker, each.outputs) })),
        ),
    };
    await tx.revision.updateMany({ where: { ...where, number }, data });
  }
  for (const pin of await loadPins(tx, keyring, id)) {
    const data = pin.secretOrigin === null ? hideOrigin(keyring, pin, secrets) : undefined;
    if (data) await tx.pin.updateMany({ where: { ...where, revision: pin.revision, key: pin.key }, data });
  }
  for (const event of await tx.event.findMany({ where: { ...where, pending: true } }))
    await tx.event.updateMany({
      where: { ...where, id: event.id, pending: true },
      data: { outputs: markOutputs(event.outputs) },
    });

  const { outputs, labels, errors } = await tx.environment.findUniqueOrThrow({ where: { id } });
  await saveEnvironment(
    locked,
    // An update that was planned meanwhile would store the inputs as they were.
    { version: locked.environment.version + 1 },
    {
      outputs: markOutputs(outputs),
      labels: (labels as Label[]).map((label) =>
        masker.finds(label.value) ? { ...label, value: MASK } : label,
      ),
      errors: maskStoredProblems(masker, errors),
    },
  );
  if (hasEnded(status)) return;
  await rememberSecrets(locked, secrets);
  const run = await tx.workflowRun.findUnique({ where, select: { bound: true } });
  if (run?.bound) {
    const bound = reseal(keyring, 'bound', run.bound, (was) => ({
      ...was,
      bindings: markBindings(masker, was.bindings),
      contract: maskTexts(masker, was.contract),
    }));
    await tx.workflowRun.updateMany({ where, data: { bound } });
  }
  if (key !== undefined)
    await bindParameters(
      tx,
      { id, spaceId: space.id },
      await loadParameters(tx, keyring, space.id, [key], id),
    );
}

type GrainColumns = Pick<Grain, 'scope' | 'result' | 'shown' | 'error'>;

const NO_COLUMNS: GrainColumns = { scope: null, result: null, shown: null, error: null };

async function markColumns(
  { keyring, values }: LockedEnvironment,
  masker: Masker,
  { scope, result, shown, error }: GrainColumns,
  { key, secrets }: { key?: string; secrets: string[] },
): Promise<GrainColumns> {
  return {
    scope: scope && (await values.seal('scope', markScope(masker, await values.open('scope', scope), key))),
    shown:
      shown && (await values.seal('shown', maskShown(masker, await values.open('shown', shown), secrets))),
    result: result && reseal(keyring, 'result', result, (was) => markResult(masker, was)),
    error: error && maskStoredProblems(masker, error),
  };
}

export function markParameter(scope: GrainScope, key?: string): GrainScope {
  return {
    ...scope,
    params: mapValues(scope.params, (value, name) => (name === key ? { ...value, sensitive: true } : value)),
  };
}

function markScope(masker: Masker, scope: StoredScope, key?: string): StoredScope {
  const { inputs, references, grains, earlier } = scope;
  return {
    ...markParameter(scope, key),
    inputs: markAll(masker, inputs),
    references: references && mapValues(references, (outputs) => markAll(masker, outputs)),
    grains: mapValues(grains, (result) => (result === 'unknown' ? result : markResult(masker, result))),
    earlier: earlier && { ...earlier, scope: earlier.scope && markScope(masker, earlier.scope, key) },
  };
}

function markBindings(masker: Masker, bindings: Bindings): Bindings {
  return {
    ...bindings,
    inputs: markAll(masker, bindings.inputs),
    outputs: markAll(masker, bindings.outputs),
    attributes: markAll(masker, bindings.attributes),
    resourceTypes: mapValues(bindings.resourceTypes, (attributes) => markAll(masker, attributes)),
  };
}

function markResult(masker: Masker, { outputs, commands, skipped }: GrainResult): GrainResult {
  return {
    skipped,
    outputs: markAll(masker, outputs),
    commands:
      commands &&
      mapValues(commands, (command) => ({
        outputs: markAll(masker, command.outputs),
        output: command.output && mark(masker, command.output),
      })),
  };
}

function maskShown(masker: Masker, shown: MaskedInputs, secrets: string[]): MaskedInputs {
  return {
    ...shown,
    inputs: shown.inputs.map((input) =>
      masker.finds(input.value) ? { ...input, value: MASK, sensitive: true } : input,
    ),
    secrets: secretsAmong(shown.sources, [...(shown.secrets ?? []), ...secrets]),
  };
}

/** For plain data that is only ever shown. */
function maskTexts<T>(masker: Masker, data: T): T {
  return JSON.parse(JSON.stringify(data), (_, value: unknown) =>
    typeof value === 'string' ? masker.text(value) : value,
  ) as T;
}

function markAll(masker: Masker, values: Values): Values {
  return mapValues(values, (value) => mark(masker, value));
}

function mark(masker: Masker, value: Value): Value {
  return { ...value, sensitive: value.sensitive || masker.finds(value.data) };
}

function mapValues<T>(record: Record<string, T>, change: (value: T, name: string) => T): Record<string, T> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value, name)]));
}
