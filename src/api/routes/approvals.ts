import { z } from 'zod';
import { type Approval, ApprovalStatus } from '../../db/generated/client.ts';
import { decideApproval, listApprovals } from '../../environments/commands/approvals.ts';
import type { DatabaseContext } from '../../environments/context.ts';
import { shownPath } from '../../environments/model/graph.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, ENVIRONMENT, inEnvironment } from '../route.ts';
import { oneOf, repeatable, text, time } from '../wire/fields.ts';
import { errorReplies, warningsField } from '../wire/problems.ts';

const tags = ['Environments'];

const approvalSchema = z
  .object({
    id: z.string(),
    grain: z.string().describe('Empty for the review of a whole update, and for what a Rego policy asks.'),
    operation_id: z.string().describe('Empty for an extension.'),
    name: z.string(),
    message: z
      .string()
      .nullable()
      .describe("The blueprint's message, the plan to be applied, or what the update does."),
    run: z.string().nullable().describe('The plan run that it is about.'),
    policy: z.string().nullable().describe('The Rego policy that asks for it.'),
    asked_by: z.string().nullable().describe('Whose request that policy holds back.'),
    users: z.array(z.string()),
    groups: z.array(z.string()),
    barred_users: z
      .array(z.string())
      .optional()
      .describe(
        'If self-approval is forbidden: who asked, and who has made a token for a service account that asked. No service account may approve it either.',
      ),
    status: z.enum(ApprovalStatus),
    requested_at: time,
    decided_by: z.string().nullable(),
    decided_at: time.optional(),
    comment: z.string().nullable(),
  })
  .meta({ id: 'Approval' });

const approvalList = z.object({ approvals: z.array(approvalSchema) }).meta({ id: 'ApprovalList' });

const decided = approvalSchema.extend({ warnings: warningsField }).meta({ id: 'DecidedApproval' });

const decisionBody = z
  .object({ decision: oneOf(['approve', 'deny']), comment: text(2000).optional() })
  .meta({ id: 'Decision', examples: [{ decision: 'approve', comment: 'Within the change window.' }] });

export function approvalRoutes(api: Api, context: DatabaseContext): void {
  api.get(
    `${ENVIRONMENT}/approvals`,
    {
      config: { permission: 'viewer' },
      schema: {
        operationId: 'listApprovals',
        summary: "List an environment's approvals, oldest first",
        tags,
        params: inEnvironment,
        querystring: pagingQuery("the grain's path, the name, or who decided").extend({
          status: repeatable(z.enum(ApprovalStatus)).optional(),
          operation_id: text(200).optional(),
        }),
        response: { 200: approvalList, ...errorReplies(404) },
      },
    },
    async ({ params, query: { operation_id: operationId, ...query } }, reply) => {
      const page = await listApprovals(context, params.id, { ...query, operationId });
      return { approvals: itemsOf(reply, page).map(present) };
    },
  );

  api.post(
    `${ENVIRONMENT}/approvals/:approval`,
    {
      config: { permission: 'participant', deployment: 'changes' },
      schema: {
        operationId: 'decideApproval',
        summary: 'Approve or deny',
        tags,
        params: inEnvironment.extend({ approval: z.string() }),
        body: decisionBody,
        response: { 200: decided, ...errorReplies(404, 409, 422) },
      },
    },
    async ({ params, body: { decision, comment }, caller, place }) => {
      const status = decision === 'approve' ? 'approved' : 'denied';
      return present(
        await decideApproval(context, params.id, params.approval, {
          status,
          comment,
          caller,
          relationship: place.relationship ?? 'none',
        }),
      );
    },
  );
}

function present(approval: Approval): z.infer<typeof approvalSchema> {
  const { id, name, message, users, groups, status, comment } = approval;
  return {
    ...{ id, name, message, users, groups, status, comment },
    grain: shownPath(approval.grainPath),
    operation_id: approval.operationId ?? '',
    barred_users: approval.barredUsers.length > 0 ? approval.barredUsers : undefined,
    run: approval.runId,
    policy: approval.askedBy === null ? null : name,
    asked_by: approval.askedBy,
    requested_at: approval.requestedAt.toISOString(),
    decided_by: approval.decidedBy,
    decided_at: approval.decidedAt?.toISOString(),
  };
}
