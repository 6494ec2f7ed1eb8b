import { keyOf, valueOf } from '../access/parameters.ts';
import { ACCOUNT } from '../access/spaces.ts';
import { renderDefinitions } from '../blueprint/inputs.ts';
import type { Value } from '../blueprint/scope.ts';
import { secretTexts } from '../blueprint/secret-texts.ts';
import type { Parameter } from '../db/generated/client.ts';
import type { DatabaseContext } from '../environments/context.ts';
import { asDeployed, type GrainScope, type NodeDefinition } from '../environments/model/graph.ts';
import { unseal } from '../environments/model/sealed.ts';
import { planEntry, withOwn } from '../environments/planning/render-step.ts';
import { prepareRun, rendererFor, secretsAmong } from '../environments/planning/prepare.ts';
import { loadGrains, readerOf } from '../environments/store/grains.ts';
import { outputsOf } from '../environments/views/environment.ts';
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
      outputs: true,
      revisions: { select: { declarations: true, inputs: true } },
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
  const reader = readerOf(prisma, keyring, id);
  const readers: { secrets: string[]; isPlain: boolean }[] = [];
  for (const { deployed, sealedShown, ...grain } of await loadGrains(reader)) {
    for (const scope of [grain.scope, grain.renderedScope]) {
      const read = scope && Object.hasOwn(scope.params, key) ? scope.params[key] : undefined;
      if (!scope || !read || (isOutranked && read.data !== current)) continue;
      const secrets = [...secretTexts(read.data), ...derive(deployed, scope, key)];
      const { sources = [], secrets: hidden = [] } =
        sealedShown === null ? {} : await reader.values.open('shown', sealedShown);
      const isShown = secretsAmong(sources, secrets).some((secret) => !hidden.includes(secret));
      readers.push({ secrets, isPlain: isShown || !read.sensitive });
    }
  }

  const outputs = outputsOf(keyring, environment);
  const made = environment.revisions
    .flatMap((revision) => {
      const declared = unseal(keyring, 'declarations', revision.declarations);
      const inputs = unseal(keyring, 'inputs', revision.inputs);
      return [
        ...renderDefinitions(declared.inputs, {}, { earlier: inputs }).map(
          ({ name, parameterName = '' }) => keyOf(parameterName) === key && inputs[name],
        ),
        ...declared.outputs.map(({ name, reads }) => reads.params.map(keyOf).includes(key) && outputs[name]),
      ];
    })
    .filter((value): value is Value => !isOutranked && Boolean(value && !value.sensitive));

  const hasMissedRuns = readers.length > 0 && environment.runs.length > 0;
  if (made.length === 0 && !hasMissedRuns && !readers.some(({ isPlain }) => isPlain)) return undefined;
  const secrets = [
    ...[current, ...made.map(({ data }) => data)].flatMap(secretTexts),
    ...readers.flatMap((each) => each.secrets),
  ];
  return {
    secrets: [...new Set(secrets)],
    isRunning: environment.runs.some(({ status }) => status === 'running'),
  };
}

/** The texts that would have counted as secrets, had the parameter been sensitive when the grain was rendered. */
function derive(stored: NodeDefinition, plain: GrainScope, key: string): string[] {
  const scope = markParameter(plain, key);
  const nodeDefinition = asDeployed(stored, scope);
  const render = rendererFor(nodeDefinition, withOwn(scope, nodeDefinition, 'unknown'));
  try {
    if (nodeDefinition.type === 'entry') planEntry(nodeDefinition, scope, render);
    else prepareRun(nodeDefinition, 'deploy', render);
  } catch (error) {
    // A later release may refuse what an earlier one rendered. What it got to still counts.
    if (!(error instanceof Refusal)) throw error;
  }
  return render.secrets();
}
