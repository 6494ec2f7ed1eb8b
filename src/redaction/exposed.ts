import { keyOf, valueOf } from '../access/parameters.ts';
import { ACCOUNT } from '../access/spaces.ts';
import { renderDefinitions } from '../blueprint/inputs.ts';
import type { Value } from '../blueprint/scope.ts';
import { secretTexts } from '../blueprint/secret-texts.ts';
import type { Parameter } from '../db/generated/client.ts';
import type { DatabaseContext } from '../environments/context.ts';
import { asDeployed, type GrainScope } from '../environments/lifecycle/grain-scope.ts';
import type { NodeDefinition } from '../environments/model/graph.ts';
import { unseal } from '../environments/model/sealed.ts';
import { planEntry, withOwn } from '../environments/planning/plan-start.ts';
import { prepareRun, rendererFor, secretsAmong } from '../environments/planning/prepare.ts';
import { Refusal } from '../problem.ts';
import { markParameter } from './values.ts';

interface Exposed {
  /** The parameter's values, and what templates made of them. */
  secrets: string[];
  /** A run is under way that does not mask them. */
  isRunning: boolean;
}

/** Undefined unless the environment has read the parameter as plain text. */
export async function findExposed(
  { db: { prisma }, keyring }: DatabaseContext,
  id: string,
  parameter: Parameter,
): Promise<Exposed | undefined> {
  const { key } = parameter;
  const since = parameter.exposedUntil ?? new Date();
  const environment = await prisma.environment.findUnique({
    where: { id },
    select: {
      ...{ declarations: true, inputs: true, outputs: true },
      grains: { select: { definition: true, scope: true, shown: true }, where: { scope: { not: null } } },
      runs: {
        select: { status: true },
        where: { startedAt: { lte: since }, OR: [{ finishedAt: null }, { finishedAt: { gt: since } }] },
      },
      space: { select: { parameters: { select: { key: true }, where: { key } } } },
    },
  });
  if (!environment) return undefined;

  const current = valueOf(keyring, parameter);
  const isOutranked = parameter.level === ACCOUNT && environment.space.parameters.length > 0;
  const readers = environment.grains.flatMap(({ definition, scope: sealed, shown }) => {
    const scope: GrainScope | null = sealed === null ? null : unseal(keyring, 'scope', sealed);
    const read = scope && Object.hasOwn(scope.params, key) ? scope.params[key] : undefined;
    if (!scope || !read || (isOutranked && read.data !== current)) return [];
    const secrets = [
      ...secretTexts(read.data),
      ...derive(unseal(keyring, 'definition', definition), scope, key),
    ];
    const { sources = [], secrets: hidden = [] } = shown === null ? {} : unseal(keyring, 'shown', shown);
    const isShown = secretsAmong(sources, secrets).some((secret) => !hidden.includes(secret));
    return [{ secrets, isPlain: isShown || !read.sensitive }];
  });

  const declared = unseal(keyring, 'declarations', environment.declarations);
  const inputs = unseal(keyring, 'inputs', environment.inputs);
  const outputs = environment.outputs === null ? {} : unseal(keyring, 'outputs', environment.outputs);
  const made = [
    ...renderDefinitions(declared.inputs, {}, { earlier: inputs }).map(
      ({ name, parameterName = '' }) => keyOf(parameterName) === key && inputs[name],
    ),
    ...declared.outputs.map(({ name, reads }) => reads.params.map(keyOf).includes(key) && outputs[name]),
  ].filter((value): value is Value => !isOutranked && Boolean(value && !value.sensitive));

  const hasMissedRuns = readers.length > 0 && environment.runs.length > 0;
  if (made.length === 0 && !hasMissedRuns && !readers.some(({ isPlain }) => isPlain)) return undefined;
  const secrets = [
    ...[current, ...made.map(({ data }) => data)].flatMap(secretTexts),
    ...readers.flatMap((reader) => reader.secrets),
  ];
  return {
    secrets: [...new Set(secrets)],
    isRunning: environment.runs.some(({ status }) => status === 'running'),
  };
}

/** The texts that would have counted as secrets, had the parameter been sensitive when the grain was rendered. */
function derive(stored: NodeDefinition, plain: GrainScope, key: string): string[] {
  const scope = markParameter(plain, key);
  const role = asDeployed(stored, scope);
  const render = rendererFor(role, withOwn(scope, role, 'unknown'));
  try {
    if (role.type === 'entry') planEntry(role, scope, render);
    else prepareRun(role, 'deploy', render);
  } catch (error) {
    // A later release may refuse what an earlier one rendered. What it got to still counts.
    if (!(error instanceof Refusal)) throw error;
  }
  return render.secrets();
}
