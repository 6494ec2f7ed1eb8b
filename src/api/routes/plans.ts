import { z } from 'zod';
import { confineLaunch } from '../../environments/commands/launch.ts';
import type { ServerContext } from '../../environments/context.ts';
import { actorOf } from '../../environments/model/events.ts';
import { askAboutLaunch, warnOfApproval } from '../../environments/planning/ask-policies.ts';
import { planLaunch } from '../../environments/planning/plan-launch.ts';
import { previewOf } from '../../environments/views/preview.ts';
import { withJudge } from '../../policies/verdicts.ts';
import { planRun } from '../../workflows/start-run.ts';
import { type Api, inSpace, SPACE } from '../route.ts';
import { pinnedSource, shownValue } from '../wire/grains.ts';
import { asLaunchOrRun, launchOrRunBody, readLaunch } from '../wire/launch.ts';
import { errorReplies, presentProblem, problemSchema } from '../wire/problems.ts';

const values = z.array(shownValue);

const planSchema = z
  .object({
    blueprint_name: z.string(),
    repository_name: z.string().nullable(),
    commit: z.string().nullable(),
    inputs: values,
    order: z
      .array(z.array(z.string()))
      .describe('Paths of the grains that may run, in groups that can run at once.'),
    grains: z.array(
      z.object({
        path: z.string(),
        kind: z.string(),
        depends_on: z.array(z.string()),
        will_run: z.enum(['yes', 'no', 'depends']).describe('`depends` when its condition reads an output.'),
        agent: z.string().nullable(),
        approvals: z.array(z.string()),
        inputs: values.describe('One that reads an output is a placeholder.'),
        sources: z.array(pinnedSource),
      }),
    ),
    outputs: values,
    warnings: z.array(problemSchema),
  })
  .meta({ id: 'Plan' });

export function planRoutes(api: Api, context: ServerContext): void {
  api.post(
    `${SPACE}/plans`,
    {
      config: { permission: 'member', deployment: 'previews', audit: () => undefined },
      schema: {
        operationId: 'planLaunch',
        summary: 'See what a launch would do',
        description:
          'Makes every check that a launch makes, and runs nothing. The id in rendered values is an example.',
        tags: ['Environments'],
        params: inSpace,
        body: launchOrRunBody,
        response: { 200: planSchema, ...errorReplies(404, 409, 413, 422) },
      },
    },
    async ({ body, caller, space }) => {
      const { launch, plan } = await asLaunchOrRun(
        body,
        await confineLaunch(context.catalog, space, caller, readLaunch(body, caller.email)),
        async (request) => ({ launch: request, plan: await planLaunch(context, space, request, caller) }),
        (request) => planRun(context, space, request, caller),
      );
      const asking = { queries: context.db.prisma, keyring: context.keyring, space, asker: actorOf(caller) };
      const approvals = await withJudge((judge) => askAboutLaunch({ ...asking, judge }, launch, plan));
      const { grains, ...preview } = await previewOf(plan);
      return {
        ...preview,
        blueprint_name: plan.identity.blueprintName,
        repository_name: plan.home?.store ?? null,
        commit: plan.home?.commit ?? null,
        grains: grains.map(({ dependsOn, wanted, agent = null, ...grain }) => ({
          ...grain,
          agent,
          depends_on: dependsOn,
          will_run: wanted === undefined ? ('depends' as const) : wanted ? ('yes' as const) : ('no' as const),
        })),
        warnings: [...plan.warnings, ...approvals.map(warnOfApproval)].map(presentProblem),
      };
    },
  );
}
