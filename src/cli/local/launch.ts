import { unwrap } from '../../client/index.ts';
import { stringifyJson } from '../../json-text.ts';
import type { Options } from '../commands/options.ts';
import { readReferences } from '../commands/values.ts';
import type { Installation } from '../session/session.ts';
import { HOME, withWorkingTree } from './connect-tree.ts';
import { writeRecord } from './records.ts';
import { addSupplies, clearSupplies, type Supplies } from './supplies.ts';

/** What `run` was given. */
export interface Given {
  root: string;
  file: string;
  content: Buffer;
  inputs: Record<string, unknown>;
  supplies: Supplies;
}

/** Gives the environment's id. */
export async function launchLocally(
  installation: Installation,
  { root, file, content, inputs, supplies }: Given,
  { name, rm, reference }: Options,
): Promise<string> {
  const { client, space } = installation;
  const origin = { root, file, stores: [...supplies.stores] };
  await clearSupplies(installation);
  await addSupplies(installation, supplies);
  const { id } = await withWorkingTree(installation, origin, content, (blueprintName) =>
    unwrap(
      client.POST('/api/spaces/{space}/environments', {
        params: { path: { space } },
        body: {
          inputs,
          env_references_values: readReferences({ reference }),
          environment_name: name,
          blueprint_name: blueprintName,
          repository_name: HOME,
        },
        bodySerializer: stringifyJson,
      }),
    ),
  );
  await writeRecord(installation, { ...origin, id, name, isTemporary: rm, inputs: Object.keys(inputs) });
  return id;
}
