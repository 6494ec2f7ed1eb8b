import { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { RunPhase } from '../../db/generated/enums.ts';
import { cancelRun } from '../../environments/commands/cancel.ts';
import type { ServerContext } from '../../environments/context.ts';
import { environmentOfRun, listRuns, requireRun } from '../../environments/views/runs.ts';
import { followLog, readLog } from '../../runs/store/log.ts';
import { HEAD_TASKS, listTasks } from '../../runs/store/tasks.ts';
import { itemsOf, pagingQuery } from '../paging.ts';
import { type Api, ENVIRONMENT, inEnvironment } from '../route.ts';
import { type Waits, whileAllowed } from '../waits.ts';
import { count, flag, oneOf, repeatable, text } from '../wire/fields.ts';
import { acceptedSchema, errorReplies } from '../wire/problems.ts';
import { presentRun, presentTask, runSchema, taskSchema } from '../wire/runs.ts';

const tags = ['Runs'];
const runList = z.object({ runs: z.array(runSchema) }).meta({ id: 'RunList' });
const MOST_TASKS = 10_000;
const taskList = z
  .object({
    tasks: z.array(taskSchema),
    left_out: z
      .number()
      .int()
      .optional()
      .describe(`How many are missing after the first ${String(HEAD_TASKS)}.`),
  })
  .meta({ id: 'TaskList' });
const whichRun = z.object({ run: z.string().describe("The run's id.") });

const runQuery = pagingQuery("the grain's path").extend({
  operation_id: text(200).optional().describe("Only this operation's."),
  grain: text(4000).optional().describe("Only this grain's, by its path."),
  phase: repeatable(z.enum(RunPhase)).optional(),
  latest: flag
    .optional()
    .describe("Only each grain's last run of each phase: plan, deploy and destroy, unless `phase` is given."),
  order: oneOf(['asc', 'desc']).optional().describe('With desc, the newest come first.'),
});

const taskQuery = pagingQuery('the play, the task, its module or the host').extend({
  status: repeatable(taskSchema.shape.status).optional(),
  host: text(1000).optional(),
  changed: flag.optional(),
  failures_first: flag.optional().describe('Lists the failed and unreachable before the others.'),
});

const logQuery = z.object({
  offset: count.optional().describe('How many bytes to skip: those already read.'),
  follow: flag.optional().describe('Keep sending until the run closes.'),
});
const logReplies = {
  200: { description: 'The log.', content: { 'text/plain': { schema: z.string() } } },
  ...errorReplies(404),
};

export function runRoutes(api: Api, context: ServerContext, waits: Waits): void {
  const { db } = context;

  function sendLog(
    reply: FastifyReply,
    runId: string,
    { offset = 0, follow }: z.infer<typeof logQuery>,
  ): FastifyReply {
    const chunks = follow
      ? whileAllowed(reply.request, followLog(db, runId, offset, waits(reply)))
      : readLog(db.prisma, runId, offset);
    // Node holds the headers back until the first byte, which a queued run may not write for long.
    if (follow)
      reply.raw.once('pipe', () => {
        reply.raw.flushHeaders();
      });
    return reply
      .type('text/plain; charset=utf-8')
      .headers({ 'x-content-type-options': 'nosniff', 'x-accel-buffering': 'no' })
      .send(Readable.from(chunks, { objectMode: false }));
  }

  api.get(
    `${ENVIRONMENT}/runs`,
    {
      config: { permission: 'viewer' },
      schema: {
        operationId: 'listRuns',
        summary: "List an environment's runs, oldest first",
        tags,
        params: inEnvironment,
        querystring: runQuery,
        response: { 200: runList, ...errorReplies(404) },
      },
    },
    async (
      { params, query: { operation_id: operationId, phase: phases, order = 'asc', ...query } },
      reply,
    ) => {
      const page = await listRuns(context, params.id, { ...query, operationId, phases, order });
      return { runs: itemsOf(reply, page).map(presentRun) };
    },
  );

  api.get(
    `${ENVIRONMENT}/runs/:run/log`,
    {
      config: { permission: 'viewer' },
      schema: {
        operationId: 'getRunLog',
        summary: "Read a run's log",
        tags,
        params: inEnvironment.extend(whichRun.shape),
        querystring: logQuery,
        response: logReplies,
      },
    },
    async ({ params, query }, reply) => {
      await requireRun(context, params.run, params.id);
      return sendLog(reply, params.run, query);
    },
  );

  api.get(
    `${ENVIRONMENT}/runs/:run/tasks`,
    {
      config: { permission: 'viewer' },
      schema: {
        operationId: 'listTasks',
        summary: "List a run's tasks, and where each ran",
        tags,
        params: inEnvironment.extend(whichRun.shape),
        description: `A reply has ${String(MOST_TASKS)} at most.`,
        querystring: taskQuery,
        response: { 200: taskList, ...errorReplies(404) },
      },
    },
    async ({ params, query }, reply) => {
      await requireRun(context, params.run, params.id);
      const { status: statuses, failures_first: failuresFirst, take = MOST_TASKS, ...rest } = query;
      const filter = { ...rest, statuses, failuresFirst, take: Math.min(take, MOST_TASKS) };
      const { leftOut, ...page } = await listTasks(db.prisma, params.run, filter);
      return { tasks: itemsOf(reply, page).map(presentTask), left_out: leftOut > 0 ? leftOut : undefined };
    },
  );

  api.post(
    `${ENVIRONMENT}/runs/:run/cancel`,
    {
      config: { permission: 'operator', deployment: 'changes' },
      schema: {
        operationId: 'cancelRun',
        summary: 'Cancel a run',
        description: "Its grain fails and is not retried. The environment's other branches go on.",
        tags,
        params: inEnvironment.extend(whichRun.shape),
        response: { 202: acceptedSchema, ...errorReplies(404, 409) },
      },
    },
    async ({ params, caller }, reply) => {
      await requireRun(context, params.run, params.id);
      await cancelRun(context, { id: params.run, environmentId: params.id }, caller.email);
      return reply.status(202).send({});
    },
  );

  api.get(
    '/environment/logs/:run',
    {
      config: {
        permission: 'viewer',
        environmentOf: ({ params }) => environmentOfRun(context, (params as { run: string }).run),
      },
      schema: {
        operationId: 'getActivityLog',
        summary: "Read a run's log by its id alone",
        tags,
        params: whichRun,
        querystring: logQuery,
        response: logReplies,
      },
    },
    async ({ params, query }, reply) => sendLog(reply, params.run, query),
  );
}
