// Writes schema/blueprint.schema.json from the model.
import { mkdir, writeFile } from 'node:fs/promises';
import { createEditorSchema } from '../src/blueprint/editor-schema.ts';
import { kinds } from '../src/grains/kinds.ts';

await mkdir(new URL('../schema/', import.meta.url), { recursive: true });
await writeFile(
  new URL('../schema/blueprint.schema.json', import.meta.url),
  `${JSON.stringify(createEditorSchema(kinds), null, 2)}\n`,
);
