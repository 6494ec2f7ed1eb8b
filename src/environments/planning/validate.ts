import { loadParameters } from '../../access/parameters.ts';
import { WorkBudget } from '../../blueprint/work-budget.ts';
import type { Space } from '../../db/generated/client.ts';
import type { Problem } from '../../problem.ts';
import type { ServerContext } from '../context.ts';
import { attributesOf, unknownValues } from '../model/values.ts';
import { type BlueprintChoice, checkBlueprint } from './check.ts';
import { expand } from './expand.ts';

/** Checks a blueprint, and those that it nests wherever their source does not depend on an input. */
export async function validateBlueprint(
  context: ServerContext,
  space: Space,
  choice: BlueprintChoice,
): Promise<Record<'errors' | 'warnings', Problem[]>> {
  const { blueprint, home, name, errors, warnings, missing, fallbacks } = await checkBlueprint(
    context,
    space,
    choice,
  );
  if (!blueprint) return { errors, warnings: [...warnings, ...missing, ...fallbacks] };

  const resolved = {
    inputs: unknownValues(blueprint.inputs.map((input) => input.name)),
    params: await loadParameters(context.db.prisma, context.keyring, space.id, blueprint.parameters),
    bindings: {
      ids: {},
      inputs: {},
      outputs: {},
      attributes: {},
      resourceTypes: {},
      withheld: [],
      isPending: true as const,
    },
    results: new Map(),
    work: new WorkBudget(),
    attributes: attributesOf(
      { id: 'validation', name, blueprintName: name, ownerEmail: '', launchedByMember: false },
      space,
    ),
    now: new Date().toISOString(),
  };
  const nested = await expand(context, space, { blueprint, home, resolved });
  const onlyNested = nested.missing.filter(
    ({ code, path }) => path !== undefined || !missing.some((problem) => problem.code === code),
  );
  return {
    errors: nested.errors,
    warnings: [...warnings, ...missing, ...fallbacks, ...nested.warnings, ...onlyNested],
  };
}
