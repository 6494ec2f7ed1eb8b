import { z } from 'zod';
import { createEditorSchema } from '../../blueprint/editor-schema.ts';
import type { ServerContext } from '../../environments/context.ts';
import { validateBlueprint } from '../../environments/planning/validate.ts';
import { kinds } from '../../grains/kinds.ts';
import { type Api, inSpace, SPACE } from '../route.ts';
import { base64, name } from '../wire/fields.ts';
import { chooseBlueprint, sourceSchema } from '../wire/launch.ts';
import { errorReplies, presentProblem, problemSchema } from '../wire/problems.ts';

const YAML_TYPES = /^(application|text)\/(x-)?ya?ml\b/;

const body = z
  .object({
    blueprint_raw_64: base64.optional(),
    blueprint_name: name.optional(),
    source: sourceSchema.optional(),
    type: z.unknown().optional().describe("Ignored. Torque's command line sends it."),
  })
  .meta({ id: 'Validation', examples: [{ blueprint_name: 'static-site' }] });

const verdict = z
  .object({ errors: z.array(problemSchema), warnings: z.array(problemSchema) })
  .meta({ id: 'Verdict' });

export async function validationRoutes(parent: Api, context: ServerContext): Promise<void> {
  // Its own scope, because no other route takes YAML.
  await parent.register((api: Api, _options, registered) => {
    api.addContentTypeParser(YAML_TYPES, { parseAs: 'buffer' }, (_request, file: Buffer, done) => {
      // The line break keeps an empty file from counting as a field that was not given.
      done(null, { blueprint_raw_64: `${file.toString('base64')}\n` });
    });

    api.post(
      `${SPACE}/validations/blueprints`,
      {
        config: { permission: 'developer', deployment: 'previews', audit: () => undefined },
        schema: {
          operationId: 'validateBlueprint',
          summary: 'Check a blueprint',
          description: 'The reply is 200 even when the blueprint has errors.',
          tags: ['Blueprints'],
          params: inSpace,
          body,
          response: { 200: verdict, ...errorReplies(404, 409, 413, 422) },
        },
      },
      async (request) => {
        const choice = chooseBlueprint(
          request.body.blueprint_name,
          request.body.source,
          request.body.blueprint_raw_64,
        );
        const { errors, warnings } = await validateBlueprint(context, request.space, choice);
        return {
          errors: errors.map(presentProblem),
          warnings: warnings.map(presentProblem),
        };
      },
    );
    registered();
  });
}

export function editorSchemaRoutes(app: Api): void {
  let schema: object | undefined;
  app.get(
    '/blueprint.schema.json',
    { config: { permission: 'public' }, schema: { hide: true } },
    () => (schema ??= createEditorSchema(kinds)),
  );
}
