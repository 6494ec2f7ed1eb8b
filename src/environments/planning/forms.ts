import { layOutForm, type ShownSection } from '../../blueprint/form-layout.ts';
import { type InputOptions, knownValues } from '../../blueprint/inputs.ts';
import type { Blueprint, ReferenceDefinition } from '../../blueprint/model.ts';
import type { BlueprintOrigin } from '../../catalog/blueprints.ts';
import type { Space } from '../../db/generated/client.ts';
import type { OfferedInput, Search } from '../../inputs/sources/offer.ts';
import type { JsonObject } from '../../json.ts';
import { Refusal } from '../../problem.ts';
import type { ServerContext } from '../context.ts';
import type { UpdateTarget } from '../model/operations.ts';
import { checkBlueprint, readOnce } from './check.ts';
import { describeInputs, offerInputs } from './inputs.ts';
import type { LaunchRequest } from './plan-launch.ts';
import { type Baseline, loadBaseline, moveBaseline } from './update-target.ts';

/** What a form needs to ask for a blueprint's inputs. */
export interface InputForm {
  commit?: string;
  inputs: OfferedInput[];
  references: ReferenceDefinition[];
  sections: ShownSection[];
}

/** Choices and sections may depend on the inputs that are given so far, which need not be complete or valid. */
export async function describeLaunchForm(
  context: ServerContext,
  space: Space,
  { blueprint: choice, inputs, hasExactInputs }: LaunchRequest,
  search: Search,
): Promise<InputForm> {
  const { blueprint, errors, home } = await checkBlueprint(context, space, choice);
  if (!blueprint) throw new Refusal('invalid', errors);
  return describeForm(context, space, { ...blueprint, home }, inputs, {
    isExact: () => hasExactInputs,
    search,
  });
}

/**
 * For the blueprint that an update would move to, or else the one that is deployed. It hides no input.
 * Input sources are asked only for a `draft`, which is what the form holds so far.
 */
export async function describeUpdateForm(
  context: ServerContext,
  space: Space,
  id: string,
  target?: Exclude<UpdateTarget, { type: 'revision' }>,
  draft?: Pick<LaunchRequest, 'inputs' | 'hasExactInputs'> & { search: Search },
): Promise<InputForm> {
  const environment = await context.db.prisma.environment.findUniqueOrThrow({ where: { id } });
  const current = await loadBaseline(context, environment, environment.revision);
  const baseline = target ? await moveBaseline(context, space, environment, current, target) : current;
  const sections = presentationOf(baseline)?.sections.map((section) => ({
    ...section,
    inputs: section.inputs.map(({ name }) => ({ name })),
  }));
  const { declarations, home, inputs: earlier } = baseline;
  const blueprint = { ...declarations, presentation: sections && { sections }, home };
  return describeForm(context, space, blueprint, draft?.inputs ?? {}, {
    earlier,
    isExact: () => draft?.hasExactInputs,
    search: draft?.search,
  });
}

export function presentationOf({ blueprintText }: Baseline): Blueprint['presentation'] {
  return readOnce(Buffer.from(blueprintText)).blueprint?.presentation;
}

async function describeForm(
  { db, keyring }: ServerContext,
  space: Space,
  blueprint: Pick<Blueprint, 'inputs' | 'references' | 'presentation'> & { home?: BlueprintOrigin },
  given: JsonObject,
  options: InputOptions & { search?: Search },
): Promise<InputForm> {
  const describe = options.search ? offerInputs : describeInputs;
  const inputs = await describe(db.prisma, keyring, space.id, blueprint.inputs, given, options);
  const sections = layOutForm(
    blueprint.presentation?.sections ?? [],
    inputs,
    knownValues(inputs, given, options),
  );
  return { commit: blueprint.home?.commit, inputs, sections, references: blueprint.references ?? [] };
}
