import { z } from 'zod';
import type { BlueprintRef } from '../../catalog/blueprints.ts';
import { editItem } from '../../catalog/items.ts';
import type { ServerContext } from '../../environments/context.ts';
import { type Api, inSpace, namedInSpace, SPACE } from '../route.ts';
import { whichRepository } from '../wire/blueprints.ts';
import { done, name } from '../wire/fields.ts';
import { errorReplies } from '../wire/problems.ts';

const tags = ['Blueprints'];

const whichBlueprint = whichRepository.extend({ blueprint_name: name });
const example = { blueprint_name: 'static-site' };

const newDisplayName = whichBlueprint
  .extend({ display_name: name.optional().describe("Left out, the blueprint's file decides again.") })
  .meta({ id: 'NewDisplayName', examples: [{ ...example, display_name: 'Static site' }] });
const newLabels = whichBlueprint
  .extend({
    labels: z.array(name).max(100).nullable().describe("Names of the space's labels. Null for none."),
  })
  .meta({ id: 'NewBlueprintLabels', examples: [{ ...example, labels: ['databases'] }] });
const newIcon = whichBlueprint
  .extend({
    icon: name
      .optional()
      .describe("The name of one of Torque's icons. It is kept, and the portal does not draw it."),
    custom_icon_key: name.optional().describe('Left out, the blueprint has no custom icon.'),
  })
  .meta({ id: 'NewBlueprintIcon', examples: [{ ...example, icon: 'nodes' }] });

const LIBRARY_CHANGES = [
  { method: 'POST', operationId: 'addToAssetLibrary', summary: 'Add a blueprint to the asset library' },
  {
    method: 'DELETE',
    operationId: 'removeFromAssetLibrary',
    summary: 'Take a blueprint out of the asset library',
  },
] as const;

export function catalogItemRoutes(api: Api, { catalog }: ServerContext): void {
  api.put(
    `${SPACE}/blueprints/display_name`,
    {
      config: { permission: 'space_admin' },
      schema: {
        operationId: 'setDisplayName',
        summary: 'Set the name that a blueprint is shown with',
        tags,
        params: inSpace,
        body: newDisplayName,
        response: { 200: done, ...errorReplies(404, 409) },
      },
    },
    async ({ body, space }) => {
      await editItem(catalog, space, refOf(body), { displayName: body.display_name ?? null });
      return {};
    },
  );

  api.put(
    `${SPACE}/catalog/labels`,
    {
      config: { permission: 'space_admin' },
      schema: {
        operationId: 'setBlueprintLabels',
        summary: "Replace a blueprint's catalog labels",
        tags,
        params: inSpace,
        body: newLabels,
        response: { 200: done, ...errorReplies(404, 409) },
      },
    },
    async ({ body, space }) => {
      await editItem(catalog, space, refOf(body), { labels: body.labels ?? [] });
      return {};
    },
  );

  api.put(
    `${SPACE}/catalog/icons`,
    {
      config: { permission: 'space_admin' },
      schema: {
        operationId: 'setBlueprintIcon',
        summary: "Set a blueprint's icon",
        tags,
        params: inSpace,
        body: newIcon,
        response: { 200: done, ...errorReplies(404, 409) },
      },
    },
    async ({ body: { icon = null, custom_icon_key: customIconKey = null, ...body }, space }) => {
      await editItem(catalog, space, refOf(body), { icon, customIconKey });
      return {};
    },
  );

  for (const { method, ...about } of LIBRARY_CHANGES) {
    api.route({
      method,
      url: `${SPACE}/asset-library/:name`,
      config: { permission: 'space_admin' },
      schema: {
        ...about,
        tags,
        params: namedInSpace,
        querystring: whichRepository,
        response: { 200: done, ...errorReplies(404, 409) },
      },
      async handler({ params, query, space }) {
        const ref = { name: params.name, repository: query.repository_name };
        await editItem(catalog, space, ref, { inAssetLibrary: method === 'POST' });
        return {};
      },
    });
  }
}

function refOf(body: z.infer<typeof whichBlueprint>): BlueprintRef {
  return { name: body.blueprint_name, repository: body.repository_name };
}
