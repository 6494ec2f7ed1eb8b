import { z } from 'zod';
import { may } from '../../access/people/permissions.ts';
import type { ServerContext } from '../../environments/context.ts';
import { editAttachment, listAttachments, runAttached } from '../../workflows/triggers/attachments.ts';
import { findWorkflowByName, listLaunchWorkflows } from '../../workflows/triggers/offers.ts';
import { listRunSteps } from '../../workflows/triggers/steps.ts';
import { type Api, ENVIRONMENT, inEnvironment, inSpace, SPACE } from '../route.ts';
import { attachmentPatch, readAttachmentChange } from '../wire/attachment-requests.ts';
import {
  attachmentSchema,
  displayName,
  launchWorkflowSchema,
  presentAttachment,
  presentLaunchWorkflow,
} from '../wire/attachments.ts';
import { name, repeatable, text } from '../wire/fields.ts';
import { olderAttachmentSchema, presentOlderAttachment } from '../wire/older-attachments.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Workflows'];

const repository_name = name.optional().describe('Needed when several repositories have the name.');

const startedRuns = z
  .object({ ids: z.array(z.string()).describe('One run, or one for each resource.') })
  .meta({ id: 'StartedRuns' });

const namedWorkflow = z
  .object({
    name: z.string(),
    display_name: z.string(),
    description: z.string().nullable(),
    yaml: z.string(),
    space_definition: z.object({ enforced_on_all_spaces: z.boolean(), specific_spaces: z.array(z.string()) }),
  })
  .meta({ id: 'NamedWorkflow' });

const label = text(1200).transform((given) => {
  const [key = '', ...value] = given.split(':');
  return { key, value: value.join(':') };
});

export function attachmentRoutes(api: Api, context: ServerContext): void {
  api.get(
    `${SPACE}/automation/workflows/launch_details`,
    {
      config: { permission: 'reader' },
      schema: {
        operationId: 'listLaunchWorkflows',
        summary: 'List the workflows that would attach to a launch',
        tags,
        params: inSpace,
        querystring: z.looseObject({
          blueprint_name: name.optional().describe('Left out, every enabled workflow is listed.'),
          repository_name,
          labels: repeatable(label)
            .optional()
            .describe('Those that the launch adds, each as `key` or `key:value`.'),
        }),
        response: { 200: z.array(launchWorkflowSchema), ...errorReplies(404, 409) },
      },
    },
    async ({
      query: { blueprint_name: name, repository_name: repository, labels = [] },
      caller,
      place,
      space,
    }) => {
      const publishedOnly = !may(caller, 'developer', place);
      const blueprint = name === undefined ? undefined : { name, repository, publishedOnly };
      return (await listLaunchWorkflows(context, space, { blueprint, labels })).map(presentLaunchWorkflow);
    },
  );

  api.get(
    `${ENVIRONMENT}/workflows_v2`,
    {
      config: { permission: 'viewer' },
      schema: {
        operationId: 'listAttachedWorkflows',
        summary: "List an environment's workflows, with their schedules and last runs",
        tags,
        params: inEnvironment,
        response: { 200: z.array(attachmentSchema), ...errorReplies(404) },
      },
    },
    async ({ params, space }) => (await listAttachments(context, space, params.id)).map(presentAttachment),
  );

  api.patch(
    `${ENVIRONMENT}/workflows_v2/:name`,
    {
      config: { permission: 'operator', isStrict: true },
      schema: {
        operationId: 'editAttachedWorkflow',
        summary: "Change the inputs or the schedule of one of an environment's workflows",
        tags,
        params: inEnvironment.extend({ name: z.string() }),
        querystring: z.object({ repository_name }),
        body: attachmentPatch,
        response: { 200: attachmentSchema, ...errorReplies(404, 409, 422) },
      },
    },
    async ({ params: { id, name }, query, body, caller, space }) => {
      const edit = { ref: { name, repository: query.repository_name }, change: readAttachmentChange(body) };
      return presentAttachment(await editAttachment(context, space, { id, ...edit }, caller));
    },
  );

  api.get(
    `${ENVIRONMENT}/workflows`,
    {
      config: { permission: 'viewer' },
      schema: {
        operationId: 'listEnvironmentWorkflows',
        summary: "List an environment's workflows in Torque's older shape",
        tags,
        params: inEnvironment,
        response: { 200: z.array(olderAttachmentSchema), ...errorReplies(404) },
      },
    },
    async ({ params, space, caller }) => {
      const views = await listAttachments(context, space, params.id);
      const steps = await listRunSteps(
        context.db.prisma,
        space.id,
        views.flatMap(({ recent }) => recent),
        caller,
      );
      return views.map((view) => presentOlderAttachment(view, steps));
    },
  );

  api.put(
    `${ENVIRONMENT}/workflows`,
    {
      config: { permission: 'operator', deployment: 'changes' },
      schema: {
        operationId: 'runAttachedWorkflow',
        summary: "Run one of an environment's workflows now, with its stored inputs",
        tags,
        params: inEnvironment,
        querystring: z.object({ workflow_name: name, repository_name }),
        response: { 200: startedRuns, ...errorReplies(404, 409, 422) },
      },
    },
    async ({ params, query, caller, space }) => {
      const ref = { name: query.workflow_name, repository: query.repository_name };
      return { ids: await runAttached(context, space, { environmentId: params.id, ref }, caller) };
    },
  );

  api.get(
    '/automation/workflows/:name',
    {
      config: { permission: 'signed_in' },
      schema: {
        operationId: 'getWorkflowByName',
        summary: 'Read an enabled workflow, and the spaces that have it',
        description: 'It looks in the spaces where the caller is a developer.',
        tags,
        params: z.object({ name: z.string() }),
        response: { 200: namedWorkflow, ...errorReplies(404, 409) },
      },
    },
    async ({ params, caller }) => {
      const { workflow, text: yaml, spaces } = await findWorkflowByName(context, params.name, caller);
      return {
        ...{ name: workflow.name, display_name: displayName(workflow), yaml },
        description: workflow.outline.description ?? null,
        space_definition: { enforced_on_all_spaces: false, specific_spaces: spaces },
      };
    },
  );
}
