import { readBlueprint } from '../../blueprint/read.ts';
import type { OperationRequest } from '../../client/index.ts';
import { kinds } from '../../grains/kinds.ts';
import { Refusal } from '../../problem.ts';
import type { Options } from '../commands/options.ts';
import { readGivenFile } from '../commands/values.ts';
import { submit } from '../operations/operate.ts';
import { readEnvironment } from '../progress/outcome.ts';
import type { Target } from '../session/session.ts';
import { withWorkingTree } from './connect-tree.ts';
import { type Origin, readRecord, writeRecord } from './records.ts';

type Request = OperationRequest & { inputs: Record<string, unknown> };

/**
 * Starts an update or a preview of a local environment, and gives its id. `latest` means the working tree as it is now,
 * with the blueprint's defaults as they are now. `moved` says where the files are, if that has changed.
 */
export async function updateLocally(
  target: Target,
  request: Request,
  options: Options,
  moved?: Origin,
): Promise<string> {
  const { client, path, directory = '' } = target;
  const installation = { client, directory, space: path.space };
  const stored = await readRecord(installation);
  if (stored?.id !== path.id) {
    if (request.latest) throw outOfReach('It has ended, or it has no record of its working tree.');
    return submit(target, request, options);
  }
  const record = {
    ...stored,
    ...moved,
    inputs: [...new Set([...stored.inputs, ...Object.keys(request.inputs)])],
  };

  async function submitWorkingTree(): Promise<string> {
    const content = await readGivenFile(record.file);
    const declared = readBlueprint(content, kinds).blueprint?.inputs ?? [];
    // The server would keep an earlier default. Null asks for the blueprint's.
    const defaults = declared.flatMap(({ name }) =>
      record.inputs.includes(name) ? [] : [[name, null] as const],
    );
    const inputs = { ...Object.fromEntries(defaults), ...request.inputs };
    const { blueprint_name: launched } = (await readEnvironment(target)).details.definition.metadata;
    return withWorkingTree(installation, record, content, (name) => {
      if (name !== launched)
        throw outOfReach(`Another file has taken or given up the blueprint name "${launched}".`);
      return submit(target, { ...request, inputs }, options);
    });
  }

  const id = await (request.latest ? submitWorkingTree() : submit(target, request, options));
  if (request.kind === 'update') await writeRecord(installation, record);
  return id;
}

function outOfReach(cause: string): Refusal {
  return new Refusal('conflict', {
    code: 'working_tree_unknown',
    message: `The environment cannot follow the working tree. ${cause}`,
    hint: 'End it, and launch another with "grainyard run".',
  });
}
