import type { Caller } from '../../access/people/caller.ts';
import { may } from '../../access/people/permissions.ts';
import { decodeText } from '../../blueprint/decode.ts';
import { isTemplate } from '../../blueprint/template/compile.ts';
import { type BlueprintRef, findStored } from '../../catalog/blueprints.ts';
import { type EnabledWorkflow, listEnabledWorkflows } from '../../catalog/enabled-workflows.ts';
import { listSpaces } from '../../access/spaces.ts';
import type { Space } from '../../db/generated/client.ts';
import type { ServerContext } from '../../environments/context.ts';
import { attachedTo } from '../../environments/planning/attachments.ts';
import { readOnce } from '../../environments/planning/check.ts';
import { offerInputs } from '../../environments/planning/inputs.ts';
import type { OfferedInput } from '../../inputs/sources/offer.ts';
import type { Label } from '../../environments/planning/plan-launch.ts';
import { Refusal } from '../../problem.ts';

/** The workflows that a launch of the blueprint would get. Without a blueprint, all that are enabled. */
export async function listLaunchWorkflows(
  { db: { prisma }, keyring, catalog }: ServerContext,
  space: Space,
  launch: { blueprint?: BlueprintRef; labels: Label[] },
): Promise<{ workflow: EnabledWorkflow; inputs: OfferedInput[] }[]> {
  let workflows = await listEnabledWorkflows(prisma, space.id);
  if (launch.blueprint && workflows.length > 0) {
    const { blueprint } = readOnce((await findStored(catalog, space, launch.blueprint)).content);
    // The value of a templated label is not known before the launch. Its key is.
    const own = (blueprint?.labels ?? [])
      .filter(({ key }) => !launch.labels.some((label) => label.key === key))
      .map(({ key, value }) => ({ key, value: isTemplate(value) ? '' : value }));
    workflows = blueprint?.workflow ? [] : attachedTo([...own, ...launch.labels], workflows);
  }
  return Promise.all(
    workflows.map(async (workflow) => ({
      workflow,
      inputs: await offerInputs(prisma, keyring, space.id, workflow.outline.inputs),
    })),
  );
}

/** The workflow of that name that is enabled in spaces where the caller is a developer. Its text is the first space's. */
export async function findWorkflowByName(
  { db: { prisma }, catalog }: ServerContext,
  name: string,
  caller: Caller,
): Promise<{ workflow: EnabledWorkflow; text: string; spaces: string[] }> {
  const found = (await listEnabledWorkflows(prisma)).filter(
    (each) => each.name === name && may(caller, 'developer', { spaceId: each.spaceId }),
  );
  const spaces = (await listSpaces(prisma)).filter(({ id }) => found.some(({ spaceId }) => spaceId === id));
  const [space] = spaces;
  const workflow = found.find(({ spaceId }) => spaceId === space?.id);
  if (!space || !workflow) {
    throw new Refusal('not_found', {
      code: 'workflow_not_found',
      message: `No workflow "${name}" is enabled in a space where you are a developer.`,
    });
  }
  const { content } = await findStored(catalog, space, { name, repository: workflow.repository });
  return { workflow, text: decodeText(content), spaces: spaces.map((each) => each.name) };
}
