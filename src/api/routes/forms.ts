import { z } from 'zod';
import { demand, may } from '../../access/people/permissions.ts';
import { homeOf, findStored } from '../../catalog/blueprints.ts';
import { loadIconOf } from '../../catalog/icons.ts';
import { loadPresentation } from '../../catalog/presentation.ts';
import { confineLaunch } from '../../environments/commands/launch.ts';
import type { ServerContext } from '../../environments/context.ts';
import { readOnce } from '../../environments/planning/check.ts';
import { describeLaunchForm, describeUpdateForm, presentationOf } from '../../environments/planning/forms.ts';
import { loadBaseline } from '../../environments/planning/update-target.ts';
import type { JsonObject } from '../../json.ts';
import { type Api, ENVIRONMENT, inEnvironment, inSpace, namedInSpace, SPACE } from '../route.ts';
import { flag, name } from '../wire/fields.ts';
import {
  inputFormSchema,
  presentationSchema,
  presentInputForm,
  presentPresentation,
  refQuery,
  searchQuery,
  updateDraft,
} from '../wire/forms.ts';
import { launchBody, readLaunch } from '../wire/launch.ts';
import { readMove } from '../wire/operation-requests.ts';
import { errorReplies } from '../wire/problems.ts';

/** What a portal needs to show a blueprint, and to ask for its inputs. */
export function formRoutes(api: Api, context: ServerContext): void {
  const { catalog } = context;

  api.post(
    `${SPACE}/input_forms`,
    {
      config: { permission: 'member', isStrict: true, audit: () => undefined },
      schema: {
        operationId: 'getLaunchForm',
        summary: 'See which inputs a launch form shows, for the values given so far',
        description: 'Takes the body of a launch, whose inputs may be incomplete. It stores nothing.',
        tags: ['Blueprints'],
        params: inSpace,
        querystring: searchQuery,
        body: launchBody,
        response: { 200: inputFormSchema, ...errorReplies(404, 409, 422) },
      },
    },
    async ({ body, query, caller, space }) => {
      const request = await confineLaunch(catalog, space, caller, readLaunch(body, caller.email));
      return presentInputForm(
        await describeLaunchForm(context, space, request, { input: query.search_input, text: query.search }),
      );
    },
  );

  api.get(
    `${ENVIRONMENT}/input_form`,
    {
      config: { permission: 'viewer', isStrict: true },
      schema: {
        operationId: 'getUpdateForm',
        summary: "Read the inputs of an environment's blueprint, as deployed or at another ref",
        description: 'Only developers may give a ref, or `latest`.',
        tags: ['Environments'],
        params: inEnvironment,
        querystring: refQuery,
        response: { 200: inputFormSchema, ...errorReplies(404, 409, 422) },
      },
    },
    async ({ params, query: { latest, ...ref }, caller, place, space }) => {
      const target = readMove(Object.keys(ref).length > 0 ? ref : undefined, latest);
      if (target) demand(caller, 'developer', place, 'Reading the blueprint at another ref');
      return presentInputForm(await describeUpdateForm(context, space, params.id, target));
    },
  );

  api.post(
    `${ENVIRONMENT}/input_form`,
    {
      config: { permission: 'operator', isStrict: true, audit: () => undefined },
      schema: {
        operationId: 'getUpdateFormForInputs',
        summary: 'See the choices and patterns of an update form, for the values given so far',
        description: 'It stores nothing. Only developers may give a ref, or `latest`.',
        tags: ['Environments'],
        params: inEnvironment,
        querystring: refQuery.extend(searchQuery.shape),
        body: updateDraft,
        response: { 200: inputFormSchema, ...errorReplies(404, 409, 422) },
      },
    },
    async ({
      params,
      query: { latest, search_input: input, search: text, ...ref },
      body,
      caller,
      place,
      space,
    }) => {
      const target = readMove(Object.keys(ref).length > 0 ? ref : undefined, latest);
      if (target) demand(caller, 'developer', place, 'Reading the blueprint at another ref');
      const draft = {
        inputs: (body.inputs ?? {}) as JsonObject,
        hasExactInputs: body.exact_inputs,
        search: { input, text },
      };
      return presentInputForm(await describeUpdateForm(context, space, params.id, target, draft));
    },
  );

  api.get(
    `${SPACE}/catalog/:name/presentation`,
    {
      config: { permission: 'reader', isStrict: true },
      schema: {
        operationId: 'getBlueprintPresentation',
        summary: "Read a blueprint's icon and instructions",
        tags: ['Blueprints'],
        params: namedInSpace,
        querystring: z.object({
          repository_name: name.optional().describe('Needed when several repositories have the name.'),
          icon_only: flag.optional(),
        }),
        response: { 200: presentationSchema, ...errorReplies(404, 409) },
      },
    },
    async ({ params, query, caller, place, space }) => {
      const isDeveloper = may(caller, 'developer', place);
      const ref = { name: params.name, repository: query.repository_name, publishedOnly: !isDeveloper };
      const stored = await findStored(catalog, space, ref);
      const { icon, instructions } = readOnce(stored.content).blueprint?.presentation ?? {};
      const custom = await loadIconOf(context.db.prisma, stored);
      const wanted = { ...(!custom && { icon }), ...(!query.icon_only && { instructions }) };
      const loaded = await loadPresentation(catalog, space, wanted, homeOf(stored.repository));
      return presentPresentation({ ...loaded, icon: custom ?? loaded.icon }, isDeveloper);
    },
  );

  api.get(
    `${ENVIRONMENT}/presentation`,
    {
      config: { permission: 'viewer', isStrict: true },
      schema: {
        operationId: 'getEnvironmentPresentation',
        summary: "Read the icon and instructions of an environment's blueprint, at its commit",
        tags: ['Environments'],
        params: inEnvironment,
        response: { 200: presentationSchema, ...errorReplies(404) },
      },
    },
    async ({ params: { id }, caller, place, space }) => {
      const environment = await context.db.prisma.environment.findUniqueOrThrow({ where: { id } });
      const baseline = await loadBaseline(context, environment, environment.revision);
      const loaded = await loadPresentation(catalog, space, presentationOf(baseline) ?? {}, baseline.home);
      return presentPresentation(loaded, may(caller, 'developer', place));
    },
  );
}
