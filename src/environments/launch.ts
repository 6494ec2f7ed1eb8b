import { MASK } from '../access/masking.ts';
import { decodeText } from '../blueprint/decode.ts';
import { resolveInputs } from '../blueprint/inputs.ts';
import type { Blueprint } from '../blueprint/model.ts';
import { createRenderer } from '../blueprint/renderer.ts';
import type { Scope } from '../blueprint/scope.ts';
import { isUniqueViolation } from '../db/errors.ts';
import type { Prisma, Space } from '../db/generated/client.ts';
import { asText, type JsonObject } from '../json.ts';
import { Refusal } from '../problem.ts';
import { loadRouter } from './agents.ts';
import { type BlueprintChoice, checkBlueprint } from './check.ts';
import { newId } from './ids.ts';
import { advance } from './lifecycle/advance.ts';
import { lockEnvironment } from './lifecycle/lock.ts';
import { pinSources } from './pin-sources.ts';
import { attributesOf } from './prepare.ts';
import { rehearse } from './rehearse.ts';
import { scheduledEnd, type Schedule } from './schedule.ts';
import { seal } from './sealed.ts';
import type { Yard } from './yard.ts';

export type Label = Record<'key' | 'value', string>;
export type Tag = Record<'name' | 'value', string>;

export interface LaunchRequest extends Schedule {
  blueprint: BlueprintChoice;
  name?: string;
  description?: string;
  inputs: JsonObject;
  ownerEmail: string;
  automation: boolean;
  collaborators: string[];
  allSpaceMembers: boolean;
  labels: Label[];
  tags: Tag[];
}

interface Idempotency {
  idempotencyKey: string;
  requestDigest: string;
}

/** Returns the environment's id once it and its first runs are committed. A repeated key gives the first launch's id. */
export async function launch(
  yard: Yard,
  space: Space,
  request: LaunchRequest,
  idempotencyKey?: string,
): Promise<string> {
  if (idempotencyKey === undefined) return createEnvironment(yard, space, request);

  const idempotency = { idempotencyKey, requestDigest: yard.keyring.digest(canonical(request)) };
  try {
    return (
      (await findRepeat(yard, space, idempotency)) ??
      (await createEnvironment(yard, space, request, idempotency))
    );
  } catch (error) {
    const winner = isUniqueViolation(error) ? await findRepeat(yard, space, idempotency) : undefined;
    if (winner === undefined) throw error;
    return winner;
  }
}

async function createEnvironment(
  yard: Yard,
  space: Space,
  request: LaunchRequest,
  idempotency?: Idempotency,
): Promise<string> {
  const { db, keyring, catalog } = yard;
  const scheduledEndAt = scheduledEnd(request, new Date());
  const { blueprint, home, ...file } = await checkBlueprint(yard, space, request.blueprint);
  if (!blueprint || file.missing.length > 0) throw new Refusal('invalid', [...file.errors, ...file.missing]);

  const id = newId();
  const identity = {
    id,
    name: request.name ?? `${file.name}-${id}`,
    blueprintName: file.name,
    ownerEmail: request.ownerEmail,
  };
  const scope: Scope = {
    inputs: resolveInputs(blueprint.inputs, request.inputs),
    params: {},
    grains: {},
    attributes: attributesOf(identity, space),
    now: new Date().toISOString(),
  };
  const labels = [...renderLabels(blueprint, scope, request.labels), ...request.labels];
  const sources = rehearse(blueprint, scope, await loadRouter(db.prisma, space));
  const pins = await pinSources(catalog, space, sources, home);

  await db.prisma.$transaction(async (tx) => {
    await tx.environment.create({
      select: { id: true },
      data: {
        ...identity,
        ...idempotency,
        spaceId: space.id,
        description: request.description,
        automation: request.automation,
        collaborators: request.collaborators,
        allSpaceMembers: request.allSpaceMembers,
        labels,
        tags: request.tags,
        scheduledEndAt,
        repositoryName: home?.store,
        blueprintBranch: home?.branch,
        blueprintCommit: home?.commit,
        blueprintText: seal(keyring, 'blueprintText', decodeText(file.content)),
        declarations: seal(keyring, 'declarations', { inputs: blueprint.inputs, outputs: blueprint.outputs }),
        inputs: seal(keyring, 'inputs', scope.inputs),
        warnings: JSON.stringify(file.warnings),
        pins: { createMany: { data: pins } },
        grains: { createMany: { data: grainRows(yard, blueprint) } },
      },
    });
    await advance(await lockEnvironment(tx, keyring, id), { type: 'launch' });
  });
  return id;
}

function grainRows({ keyring }: Yard, { grains }: Blueprint): Prisma.GrainCreateManyEnvironmentInput[] {
  const dependents = new Map(grains.map(({ name }) => [name, [] as string[]]));
  for (const { name, dependsOn } of grains) for (const other of dependsOn) dependents.get(other)?.push(name);
  return grains.map((grain, position) => ({
    path: grain.name,
    position,
    kind: grain.kind,
    dependsOn: grain.dependsOn,
    dependents: dependents.get(grain.name),
    waitingFor: grain.dependsOn.length,
    definition: seal(keyring, 'definition', grain),
  }));
}

/** The blueprint's labels, less those that the launch gives itself. */
function renderLabels(blueprint: Blueprint, scope: Scope, given: Label[]): Label[] {
  const render = createRenderer(scope);
  return blueprint.labels
    .filter(({ key }) => !given.some((label) => label.key === key))
    .map(({ key, value }) => {
      const { data, sensitive } = render.value(value);
      // Labels are searched as jsonb, which holds neither NUL nor half a surrogate pair.
      return { key, value: sensitive ? MASK : asText(data).replaceAll('\0', '').toWellFormed() };
    });
}

async function findRepeat(
  { db }: Yard,
  space: Space,
  { idempotencyKey, requestDigest }: Idempotency,
): Promise<string | undefined> {
  const first = await db.prisma.environment.findUnique({
    where: { spaceId_idempotencyKey: { spaceId: space.id, idempotencyKey } },
    select: { id: true, requestDigest: true },
  });
  if (!first || first.requestDigest === requestDigest) return first?.id;
  throw new Refusal('conflict', {
    code: 'idempotency_key_reused',
    message: `This Idempotency-Key launched the environment ${first.id} with a different request.`,
    hint: 'Use a new key for each new launch.',
  });
}

/** The same request gives the same text, whatever order its inputs came in. */
function canonical(request: LaunchRequest): string {
  return JSON.stringify({
    ...request,
    inputs: Object.entries(request.inputs).sort(([a], [b]) => (a < b ? -1 : 1)),
  });
}
