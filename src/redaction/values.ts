import { loadParameters } from '../access/parameters.ts';
import type { GrainResult, Value, Values } from '../blueprint/scope.ts';
import type { Queries } from '../db/database.ts';
import { hasEnded } from '../environments/engine/decide.ts';
import type { GrainScope } from '../environments/lifecycle/grain-scope.ts';
import { type MaskedInputs, reseal } from '../environments/model/sealed.ts';
import type { Label } from '../environments/planning/plan-launch.ts';
import { secretsAmong } from '../environments/planning/prepare.ts';
import { rememberSecrets } from '../environments/runs/secrets.ts';
import { bindParameters } from '../environments/store/bindings.ts';
import type { Locked } from '../environments/store/lock.ts';
import { createMasker, MASK, type Masker } from '../masking/masker.ts';
import { maskStoredProblems } from '../masking/problems.ts';

/** Makes sensitive every value of the environment that is the parameter or holds one of its texts. */
export async function markValues(locked: Locked<Queries>, key: string, secrets: string[]): Promise<void> {
  const { tx, keyring, space } = locked;
  const { id, status } = locked.environment;
  const masker = createMasker(secrets);
  const { grains, inputs, outputs, labels, errors } = await tx.environment.findUniqueOrThrow({
    where: { id },
    include: { grains: true },
  });
  for (const { path, scope, result, shown, error } of grains) {
    await tx.grain.updateMany({
      where: { environmentId: id, path },
      data: {
        scope: scope && reseal(keyring, 'scope', scope, (was) => markScope(masker, was, key)),
        result: result && reseal(keyring, 'result', result, (was) => markResult(masker, was)),
        shown: shown && reseal(keyring, 'shown', shown, (was) => maskShown(masker, was, secrets)),
        error: error && maskStoredProblems(masker, error),
      },
    });
  }
  await tx.environment.updateMany({
    where: { id },
    data: {
      inputs: reseal(keyring, 'inputs', inputs, (was) => markAll(masker, was)),
      outputs: outputs && reseal(keyring, 'outputs', outputs, (was) => markAll(masker, was)),
      labels: (labels as Label[]).map((label) =>
        masker.finds(label.value) ? { ...label, value: MASK } : label,
      ),
      errors: maskStoredProblems(masker, errors),
      // An update that was planned meanwhile would store the inputs as they were.
      revision: { increment: 1 },
    },
  });
  if (hasEnded(status)) return;
  await rememberSecrets(locked, secrets);
  await bindParameters(tx, { id, spaceId: space.id }, await loadParameters(tx, keyring, space.id, [key], id));
}

export function markParameter(scope: GrainScope, key: string): GrainScope {
  return {
    ...scope,
    params: mapValues(scope.params, (value, name) => (name === key ? { ...value, sensitive: true } : value)),
  };
}

function markScope(masker: Masker, scope: GrainScope, key: string): GrainScope {
  const { inputs, grains, earlier } = scope;
  return {
    ...markParameter(scope, key),
    inputs: markAll(masker, inputs),
    grains: mapValues(grains, (result) => (result === 'unknown' ? result : markResult(masker, result))),
    earlier: earlier && { ...earlier, scope: earlier.scope && markScope(masker, earlier.scope, key) },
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

function markAll(masker: Masker, values: Values): Values {
  return mapValues(values, (value) => mark(masker, value));
}

function mark(masker: Masker, value: Value): Value {
  return { ...value, sensitive: value.sensitive || masker.finds(value.data) };
}

function mapValues<T>(record: Record<string, T>, change: (value: T, name: string) => T): Record<string, T> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value, name)]));
}
