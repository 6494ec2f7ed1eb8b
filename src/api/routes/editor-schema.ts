import { createEditorSchema } from '../../blueprint/editor-schema.ts';
import { kinds } from '../../grains/kinds.ts';
import type { Api } from '../route.ts';

export function editorSchemaRoutes(app: Api): void {
  let schema: object | undefined;
  app.get(
    '/blueprint.schema.json',
    { config: { permission: 'public' }, schema: { hide: true } },
    () => (schema ??= createEditorSchema(kinds)),
  );
}
